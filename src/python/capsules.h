// DLPack tensors inside Python capsules. A capsule's name says which kind it holds, and whether a
// consumer has taken over the duty to call its deleter.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "runtime/dlpack_abi.h"

namespace lanewise::python {

namespace nb = nanobind;
namespace dlpack = runtime::dlpack;

inline constexpr const char* kExchangeAttribute = "__dlpack_c_exchange_api__";
inline constexpr const char* kExchangeCapsule = "dlpack_exchange_api";

/// These own the tensor, even if they throw.
nb::object make_capsule(dlpack::ManagedTensor* managed);
nb::object make_capsule(dlpack::LegacyManagedTensor* managed);

struct CapsuleContents {
  const dlpack::Tensor& tensor;
  std::uint64_t flags;
};

/// Looks inside, and leaves the capsule as it is. Throws `Error` if it is not a fresh DLPack
/// capsule of a version that we know.
CapsuleContents open_capsule(nb::handle capsule);

/// Takes over what keeps foreign memory alive: a capsule that `open_capsule` accepts, which is
/// marked as used, or any other object. Call the result once to let go, on any thread, with or
/// without the GIL. Once Python is finalising it does nothing, as the owner's code may be gone.
std::function<void()> take_ownership(nb::handle owner);

}  // namespace lanewise::python
