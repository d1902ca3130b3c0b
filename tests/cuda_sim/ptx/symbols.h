#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cuda_sim/ptx/statement.h"

namespace cuda_sim::ptx {

/// The names in nested scopes: the module's, a function's, and those of its blocks.
class Symbols {
 public:
  Symbols() { open(); }

  void open();
  void close();
  /// Declares `name`, or with a `count` the registers `name0`, `name1` and so on.
  void declare_registers(std::string_view name, uint32_t size, std::optional<uint64_t> count);
  void declare_variable(std::string_view name, Operand address, uint32_t size);
  /// Numbers registers as they are first used, which keeps `function`'s frames small.
  std::optional<Argument> find(std::string_view name, Function& function);

  void define_label(std::string_view name, size_t position);
  /// Notes that the instruction at `position` branches to a label that is visible from here.
  void refer_to_label(std::string_view name, size_t position);
  /// Points the branches of the innermost scope at its labels. Call it before `close`.
  void resolve_labels(Function& function);

 private:
  struct Family {
    uint32_t size;
    uint64_t count;
  };
  struct Scope {
    std::unordered_map<std::string_view, Argument> names;
    std::unordered_map<std::string_view, Family> families;
    std::unordered_map<std::string_view, size_t> labels;
    std::vector<std::pair<std::string_view, size_t>> branches;
  };

  std::optional<Argument> find_special(std::string_view name, Function& function);

  std::vector<Scope> scopes_;
};

}  // namespace cuda_sim::ptx
