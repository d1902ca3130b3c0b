// The deleters of the DLPack capsules that arrays.py makes. They cannot be ctypes callbacks, which
// lose an exception that is in flight. The word before a managed tensor holds its Python owner.

#include <dlfcn.h>

#include "cuda_sim/state.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace {

template <class Result, class... Args>
Result call_python(const char* name, Args... args) {
  return reinterpret_cast<Result (*)(Args...)>(dlsym(RTLD_DEFAULT, name))(args...);
}

}  // namespace

CUDA_SIM_API void cuSimDeleteTensor(void** managed) {
  if (!call_python<int>("Py_IsInitialized")) return;
  const int gil = call_python<int>("PyGILState_Ensure");
  call_python<void>("Py_DecRef", managed[-1]);
  call_python<void>("PyGILState_Release", gil);
}

CUDA_SIM_API void cuSimDeleteCapsule(void* capsule) {
  const char* name = call_python<const char*>("PyCapsule_GetName", capsule);
  if (std::string_view(name).starts_with("used_")) return;
  cuSimDeleteTensor(call_python<void**>("PyCapsule_GetPointer", capsule, name));
}
// NOLINTEND(readability-identifier-naming)
