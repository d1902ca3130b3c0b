#include "python/cuda/modules.h"

namespace lanewise::python {

runtime::cuda::Module* Modules::load(
    const runtime::cuda::Card& card,
    const std::shared_ptr<const compiler::Executable>& executable) {
  const std::string& ptx = executable->device_code.ptx;
  if (ptx.empty()) return nullptr;
  const std::scoped_lock lock(mutex_);
  return &loaded_.try_emplace(executable, card, ptx, executable->device_code.stack_bytes)
              .first->second;
}

}  // namespace lanewise::python
