#pragma once

#include <string>
#include <string_view>

namespace lanewise::compiler {

/// Shows stages of compilation on stderr. `LANEWISE_DUMP` names them, with commas between:
/// `frontend`, any pass, `llvm`, `asm`, `all` for every one of those, and `times`.
class Dump {
 public:
  /// Shows nothing.
  Dump() = default;
  static Dump from_environment();

  [[nodiscard]] bool is_on() const { return !stages_.empty(); }
  [[nodiscard]] bool wants(std::string_view stage) const;
  /// The heading is a comment, so a dump of IR parses back.
  static void show(std::string_view stage, std::string_view text);

 private:
  std::string stages_;
};

}  // namespace lanewise::compiler
