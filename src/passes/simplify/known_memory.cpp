#include "passes/simplify/known_memory.h"

#include <utility>

namespace lanewise::passes {

std::uint64_t& KnownMemory::version_of(const ir::Value* array) {
  return versions_[context_.alias_class(array)];
}

ir::Value* KnownMemory::find(const Address& address) {
  const auto found = contents_.find(address);
  if (found == contents_.end()) return nullptr;
  return found->second.version == version_of(std::get<0>(address)) ? found->second.value : nullptr;
}

void KnownMemory::remember(const Address& address, ir::Value* value) {
  const Content content{value, version_of(std::get<0>(address))};
  history_.emplace_back(address, std::exchange(contents_[address], content));
}

void KnownMemory::rewind(std::size_t mark) {
  for (; history_.size() > mark; history_.pop_back()) {
    contents_[history_.back().first] = history_.back().second;
  }
}

}  // namespace lanewise::passes
