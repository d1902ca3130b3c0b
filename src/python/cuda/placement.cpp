#include "python/cuda/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "python/errors.h"

namespace lanewise::python {
namespace {

namespace cuda = runtime::cuda;

std::string name_of(runtime::Device& device) {
  const cuda::Gpu* gpu = cuda::Gpu::from(device);
  return gpu == nullptr ? "the host" : fmt::format("cuda:{}", gpu->card.ordinal());
}

}  // namespace

Placement::Staged::Staged(const Visitor& visitor, const Word* block) : visitor(&visitor) {
  const ir::ArrayType& type = *visitor.type;
  const Word* words = block + visitor.first_word + 1;
  for (int position = 0; position < type.rank() + type.element.rank; ++position) {
    ir::Axis axis = type.axis(position);
    if (!type.is_static()) {
      if (position < type.rank()) axis.extent = static_cast<std::int64_t>(words[position]);
      axis.stride = static_cast<std::int64_t>(words[type.rank() + position]);
    }
    extents.push_back(axis.extent);
    strides.push_back(axis.stride * byte_size(type.dtype));
  }
}

Placement::Placement(runtime::Device& target, std::span<const Visitor> visitors, const Word* block,
                     const Signature& signature, bool is_captured)
    : target_(target) {
  for (const Visitor& visitor : visitors) {
    if (cuda::Place::of(*visitor.device).is_managed) continue;
    Staged staged(visitor, block);
    if (std::ranges::count(staged.extents, 0) != 0) continue;
    if (!target.is_host() && !visitor.device->is_host()) {
      throw Error(PyExc_ValueError,
                  fmt::format("{}the array is on {}, but kernels run on {}; move it, or choose its "
                              "GPU with lw.init(arch=lw.cuda, device=...)",
                              visitor.context, name_of(*visitor.device), name_of(target)));
    }
    staged_.push_back(std::move(staged));
  }
  if (staged_.empty()) return;

  const Visitor& first = *staged_[0].visitor;
  const std::string problem = fmt::format("{}the array is on {}, but the kernel runs on {}",
                                          first.context, name_of(*first.device), name_of(target));
  if (is_captured) {
    throw Error(errors().runtime, problem + ", and a CUDA graph cannot capture the copy");
  }
  if (*signature.has_warned_of_staging) return;
  warn(errors().performance, problem + ", so each call copies it and waits");
  *signature.has_warned_of_staging = true;
}

void Placement::copy_in(Word* block) {
  std::vector<cuda::Staging::Item> items;
  for (const auto& [visitor, extents, strides] : staged_) {
    const runtime::ArrayView view{std::bit_cast<std::byte*>(block[visitor->first_word]),
                                  extents.data(), strides.data(), static_cast<int>(extents.size()),
                                  visitor->type->dtype};
    items.push_back({{view, cuda::Gpu::from(*visitor->device)}, visitor->is_written});
  }
  staging_.emplace(target_, std::move(items));
  for (std::size_t k = 0; k < staged_.size(); ++k) {
    block[staged_[k].visitor->first_word] = std::bit_cast<Word>(staging_->address(k));
  }
}

void Placement::copy_back() {
  if (staging_) staging_->copy_back();
}

}  // namespace lanewise::python
