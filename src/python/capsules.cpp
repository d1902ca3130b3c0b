#include "python/capsules.h"

#include <fmt/core.h>
#include <unistd.h>

#include <string_view>

#include "python/errors.h"

namespace lanewise::python {
namespace {

template <typename Managed>
struct Names;
template <>
struct Names<dlpack::ManagedTensor> {
  static constexpr const char* kFresh = "dltensor_versioned";
  static constexpr const char* kUsed = "used_dltensor_versioned";
};
template <>
struct Names<dlpack::LegacyManagedTensor> {
  static constexpr const char* kFresh = "dltensor";
  static constexpr const char* kUsed = "used_dltensor";
};

/// Null unless the capsule is a fresh one of this kind.
template <typename Managed>
Managed* contents(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, Names<Managed>::kFresh) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, Names<Managed>::kFresh));
}

template <typename Managed>
void call_deleter(Managed* managed) {
  if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
}

template <typename Managed>
nb::object wrap(Managed* managed) {
  PyObject* capsule = PyCapsule_New(managed, Names<Managed>::kFresh,
                                    [](PyObject* self) { call_deleter(contents<Managed>(self)); });
  if (capsule == nullptr) call_deleter(managed);
  return checked(capsule);
}

template <typename Release>
std::function<void()> while_python_lasts(Release release) {
  return [release] {
    if (Py_IsInitialized() == 0) return;
    try {
      if (PyGILState_Check() == 0) return release();
      const nb::error_scope pending;  // A deleter written in Python must not see it.
      release();
    } catch (...) {  // Finalisation began meanwhile, and Python unwinds this thread: see gil.h.
      for (;;) pause();
    }
  };
}

template <typename Managed>
std::function<void()> consume(PyObject* capsule, Managed* managed) {
  std::function<void()> release = while_python_lasts([managed] { call_deleter(managed); });
  PyCapsule_SetName(capsule, Names<Managed>::kUsed);
  return release;
}

[[noreturn, gnu::cold]] void refuse_capsule(nb::handle object) {
  const char* name = PyCapsule_CheckExact(object.ptr()) ? PyCapsule_GetName(object.ptr()) : nullptr;
  if (name != nullptr && std::string_view(name).starts_with("used_dltensor")) {
    throw Error(PyExc_ValueError,
                "the DLPack capsule has already been consumed; each can be imported only once");
  }
  throw Error(errors().runtime_type, "expected a DLPack capsule, got " + brief_repr(object));
}

}  // namespace

nb::object make_capsule(dlpack::ManagedTensor* managed) { return wrap(managed); }

nb::object make_capsule(dlpack::LegacyManagedTensor* managed) { return wrap(managed); }

CapsuleContents open_capsule(nb::handle capsule) {
  if (const auto* managed = contents<dlpack::ManagedTensor>(capsule.ptr())) {
    if (managed->version.major != dlpack::kVersion.major) {
      throw Error(PyExc_BufferError, fmt::format("DLPack version {}.{} is not supported, only {}.x",
                                                 managed->version.major, managed->version.minor,
                                                 dlpack::kVersion.major));
    }
    return {managed->dl_tensor, managed->flags};
  }
  const auto* legacy = contents<dlpack::LegacyManagedTensor>(capsule.ptr());
  if (legacy == nullptr) refuse_capsule(capsule);
  return {legacy->dl_tensor, 0};
}

std::function<void()> take_ownership(nb::handle owner) {
  PyObject* object = owner.ptr();
  if (auto* managed = contents<dlpack::ManagedTensor>(object)) return consume(object, managed);
  if (auto* legacy = contents<dlpack::LegacyManagedTensor>(object)) return consume(object, legacy);
  std::function<void()> release = while_python_lasts([object] {
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(object);
    PyGILState_Release(state);
  });
  Py_INCREF(object);
  return release;
}

}  // namespace lanewise::python
