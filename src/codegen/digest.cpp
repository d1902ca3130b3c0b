#include "codegen/digest.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace lanewise::codegen {

std::string digest_of(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hasher;
  for (const std::string_view part : parts) {
    hasher.update(std::to_string(part.size()) + ':');
    hasher.update(llvm::StringRef(part));
  }
  return llvm::toHex(hasher.final<kDigestLength / 2>(), true);
}

}  // namespace lanewise::codegen
