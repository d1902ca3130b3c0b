#include "runtime/cuda/staging.h"

#include <algorithm>
#include <utility>

#include "runtime/cuda/gpu.h"

namespace lanewise::runtime::cuda {
namespace {

double scalar_bytes_in(const ArrayView& view) {
  double bytes = ir::byte_size(view.dtype);
  for (int axis = 0; axis < view.axis_count; ++axis) {
    if (view.strides[axis] != 0) bytes *= static_cast<double>(view.extents[axis]);
  }
  return bytes;
}

}  // namespace

Staging::Staging(Device& target, std::vector<Item> items)
    : target_(target), items_(std::move(items)) {
  std::vector<Item*> sorted;
  for (Item& item : items_) {
    if (!span_of(item.home.view).empty()) sorted.push_back(&item);
  }
  // The host and every card share one address space, so addresses alone tell what overlaps.
  const auto begin_of = [](const Item* item) { return span_of(item->home.view).data(); };
  std::ranges::sort(sorted, {}, begin_of);
  for (auto first = sorted.begin(); first != sorted.end();) {
    auto last = first;
    std::byte* end = begin_of(*first) + 1;
    for (; last != sorted.end() && begin_of(*last) < end; ++last) {
      end = std::max(end, begin_of(*last) + span_of((*last)->home.view).size());
    }
    stage_together({first, last}, begin_of(*first), end);
    first = last;
  }
}

void Staging::stage_together(std::span<Item*> group, std::byte* begin, std::byte* end) {
  // Members of different dtypes stay aligned if the block starts where a cache line would.
  const std::size_t lead = address_of(begin) % kAlignment;
  std::byte* block = blocks_.emplace_back(Buffer::allocate(target_, lead + (end - begin)))->data();
  const auto moved = [&](const std::byte* address) { return block + lead + (address - begin); };

  double wanted_bytes = 0;
  for (Item* item : group) {
    item->copy = moved(item->home.view.data);
    wanted_bytes += scalar_bytes_in(item->home.view);
  }
  const std::int64_t extent = end - begin;
  if (static_cast<double>(extent) > 2 * wanted_bytes) {
    for (const Item* item : group) copy(copy_of(*item), item->home);
    return;
  }
  // With so few gaps, reading them costs less than leaving them out.
  const std::int64_t stride = 1;
  copy({{moved(begin), &extent, &stride, 1, ir::DType::U8}, Gpu::from(target_)},
       {{begin, &extent, &stride, 1, ir::DType::U8}, group[0]->home.gpu});
}

PlacedView Staging::copy_of(const Item& item) const {
  PlacedView result{item.home.view, Gpu::from(target_)};
  result.view.data = item.copy;
  return result;
}

void Staging::copy_back() {
  for (const Item& item : items_) {
    if (!item.is_written) continue;
    copy(item.home, copy_of(item));
    if (item.home.gpu != nullptr) item.home.gpu->synchronize();
  }
}

}  // namespace lanewise::runtime::cuda
