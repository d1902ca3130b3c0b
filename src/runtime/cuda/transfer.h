#pragma once

#include <cstddef>
#include <span>

#include "runtime/array.h"
#include "runtime/cuda/driver.h"

namespace lanewise::runtime::cuda {

class Gpu;

/// The host's bytes may change once this returns. It waits only if they are many. Needs a `Scope`.
void upload(void* device, const void* host, std::size_t bytes, Stream stream);
/// Waits for the stream. Needs a `Scope`.
void download(void* host, const void* device, std::size_t bytes, Stream stream);

struct PlacedView {
  ArrayView view;
  Gpu* gpu = nullptr;  ///< Null for the host.
};

/// Copies between views of one dtype and shape, on our stream, and touches no gap between strides.
/// The source may be broadcast, and the two may overlap on a GPU. A copy to the host waits.
/// One within the host uses up to `threads`.
void copy(const PlacedView& to, const PlacedView& from, int threads = 1);

/// The memory between a view's lowest scalar and its highest; empty if the view is.
std::span<std::byte> span_of(const ArrayView& view);

}  // namespace lanewise::runtime::cuda
