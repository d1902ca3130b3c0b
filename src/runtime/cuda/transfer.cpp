// Only contiguous bytes cross between the host and a card. Whatever else a copy needs is done on
// one side or the other: by a loop on the host, by the copy kernel on the card.
#include "runtime/cuda/transfer.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <vector>

#include "runtime/cuda/copy_kernel.h"
#include "runtime/cuda/gpu.h"

namespace lanewise::runtime::cuda {
namespace {

/// The driver takes up to this much pageable memory into its queue without waiting.
constexpr std::size_t kQueuedUploadBytes = std::size_t{64} << 10;
constexpr int kCopyBlockSize = 256;

/// A copy in as few axes as can describe it, innermost in the destination first.
struct Walk {
  Walk(const ArrayView& to_view, const ArrayView& from_view)
      : to(to_view.data), from(from_view.data), scalar_bytes(ir::byte_size(to_view.dtype)) {
    std::vector<CopyAxis> all;
    for (int k = 0; k < to_view.axis_count; ++k) {
      CopyAxis axis{to_view.extents[k], to_view.strides[k], from_view.strides[k]};
      if (axis.extent == 1 || (axis.to_stride == 0 && axis.from_stride == 0)) continue;
      if (axis.to_stride < 0) {
        to += (axis.extent - 1) * axis.to_stride;
        from += (axis.extent - 1) * axis.from_stride;
        axis = {axis.extent, -axis.to_stride, -axis.from_stride};
      }
      count *= axis.extent;
      all.push_back(axis);
    }
    std::ranges::sort(all, {}, &CopyAxis::to_stride);
    for (const CopyAxis& axis : all) {
      if (!axes.empty() && continues(axes.back(), axis)) {
        axes.back().extent *= axis.extent;
      } else {
        axes.push_back(axis);
      }
    }
    if (axes.empty()) axes.push_back({1, scalar_bytes, scalar_bytes});
  }

  static bool continues(const CopyAxis& inner, const CopyAxis& outer) {
    return outer.to_stride == inner.extent * inner.to_stride &&
           outer.from_stride == inner.extent * inner.from_stride;
  }
  [[nodiscard]] bool fills_one_run() const {
    return axes.size() == 1 && axes[0].to_stride == scalar_bytes;
  }
  [[nodiscard]] bool is_one_run() const {
    return fills_one_run() && axes[0].from_stride == scalar_bytes;
  }
  [[nodiscard]] std::size_t bytes() const { return count * scalar_bytes; }

  std::byte* to;
  const std::byte* from;
  int scalar_bytes;
  std::int64_t count = 1;
  std::vector<CopyAxis> axes;
};

/// A layout with no gaps, whose axes nest as a view's do. A broadcast axis stays one.
struct Packing {
  explicit Packing(const ArrayView& like)
      : view(like), strides(like.axis_count), bytes(ir::byte_size(like.dtype)) {
    std::vector<int> order(like.axis_count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int axis) { return std::abs(like.strides[axis]); });
    for (const int axis : order) {
      if (like.strides[axis] == 0) continue;
      strides[axis] = bytes;
      bytes *= like.extents[axis];
    }
    view.strides = strides.data();
  }

  [[nodiscard]] ArrayView at(std::byte* data) const {
    ArrayView result = view;
    result.data = data;
    return result;
  }

  ArrayView view;
  std::vector<std::int64_t> strides;
  std::int64_t bytes;
};

void copy_on_card(Gpu& gpu, const Walk& walk) {
  if (walk.is_one_run()) {
    LW_CUDA(cuMemcpyDtoDAsync, address_of(walk.to), address_of(walk.from), walk.bytes(),
            our_stream());
    return;
  }
  if (walk.axes.size() > kMaxCopyAxes) {
    throw DriverError("the GPU cannot copy an array whose layout has more than 14 levels");
  }
  CopyParameter parameter{address_of(walk.to), address_of(walk.from), walk.count, walk.scalar_bytes,
                          static_cast<std::int32_t>(walk.axes.size())};
  std::ranges::copy(walk.axes, parameter.axes.begin());
  gpu.copy_module().launch(kCopyEntry, walk.count, kCopyBlockSize, &parameter, our_stream());
}

/// Returns whether the copy repeats one scalar of the host's in a way that a memset can.
bool try_memset(const Walk& walk) {
  if (!walk.fills_one_run() || walk.axes[0].from_stride != 0) return false;
  const std::span scalar(walk.from, walk.scalar_bytes);
  if (std::ranges::count(scalar, scalar[0]) == walk.scalar_bytes) {
    LW_CUDA(cuMemsetD8Async, address_of(walk.to), std::to_integer<unsigned char>(scalar[0]),
            walk.bytes(), our_stream());
    return true;
  }
  unsigned word = 0;
  if (scalar.size() != sizeof(word)) return false;
  std::memcpy(&word, scalar.data(), sizeof(word));
  LW_CUDA(cuMemsetD32Async, address_of(walk.to), word, walk.count, our_stream());
  return true;
}

void copy_through_host(const PlacedView& to, const PlacedView& from, const Packing& packing) {
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(packing.bytes);
  copy({packing.at(memory.get())}, from);
  copy(to, {packing.at(memory.get())});
}

void copy_through_card(const PlacedView& to, const PlacedView& from, const Packing& packing,
                       Gpu& gpu) {
  const Scratch memory(gpu.pool, packing.bytes, our_stream());
  copy({packing.at(memory.data()), &gpu}, from);
  copy(to, {packing.at(memory.data()), &gpu});
}

bool overlap(std::span<std::byte> a, std::span<std::byte> b) {
  return a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

}  // namespace

void upload(void* device, const void* host, std::size_t bytes, Stream stream) {
  if (bytes > kQueuedUploadBytes) {
    LW_CUDA(cuMemcpyHtoDAsync, address_of(device), host, bytes, stream);
    LW_CUDA(cuStreamSynchronize, stream);
    return;
  }
  // The driver reads pageable memory before it returns, but pinned memory only later.
  const auto* first = static_cast<const std::byte*>(host);
  const std::vector<std::byte> pageable(first, first + bytes);
  LW_CUDA(cuMemcpyHtoDAsync, address_of(device), pageable.data(), bytes, stream);
}

void download(void* host, const void* device, std::size_t bytes, Stream stream) {
  if (bytes != 0) LW_CUDA(cuMemcpyDtoHAsync, host, address_of(device), bytes, stream);
  LW_CUDA(cuStreamSynchronize, stream);
}

std::span<std::byte> span_of(const ArrayView& view) {
  std::byte* begin = view.data;
  std::byte* end = view.data + ir::byte_size(view.dtype);
  for (int axis = 0; axis < view.axis_count; ++axis) {
    if (view.extents[axis] == 0) return {};
    (view.strides[axis] < 0 ? begin : end) += view.strides[axis] * (view.extents[axis] - 1);
  }
  return {begin, end};
}

void copy(const PlacedView& to, const PlacedView& from, int threads) {
  if (span_of(to.view).empty()) return;
  const Walk walk(to.view, from.view);
  if (to.gpu == nullptr && from.gpu == nullptr) {
    cpu::copy_strided(walk.to, walk.from, walk.axes, walk.scalar_bytes, threads);
    return;
  }
  Gpu& gpu = to.gpu != nullptr ? *to.gpu : *from.gpu;
  const Card::Scope scope(gpu.card);
  if (to.gpu == from.gpu) {
    if (overlap(span_of(to.view), span_of(from.view))) {
      copy_through_card(to, from, Packing(from.view), gpu);
    } else {
      copy_on_card(gpu, walk);
    }
  } else if (to.gpu != nullptr && from.gpu != nullptr) {
    copy_through_host(to, from, Packing(from.view));
  } else if (walk.is_one_run()) {
    (to.gpu != nullptr ? upload : download)(walk.to, walk.from, walk.bytes(), our_stream());
  } else if (to.gpu == nullptr || !try_memset(walk)) {
    const ArrayView& host = to.gpu != nullptr ? from.view : to.view;
    const Packing packing(host);
    if (Walk(packing.view, host).is_one_run()) {
      copy_through_card(to, from, packing, gpu);
    } else {
      copy_through_host(to, from, packing);
    }
  }
}

}  // namespace lanewise::runtime::cuda
