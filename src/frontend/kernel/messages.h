#pragma once

#include <string>
#include <string_view>

#include "frontend/context.h"

namespace lanewise::frontend::kernel {

/// The format and operands of a `print` or `check` op.
class Message {
 public:
  explicit Message(Context& context) : context_(context) {}

  /// Shows any value as `print` does. `spec` is as in `format`, and applies to each number.
  void append(nb::handle value, const std::string& spec = {});
  void append_text(std::string_view text);

  [[nodiscard]] const std::string& format() const { return format_; }
  [[nodiscard]] const ir::Values& values() const { return values_; }

 private:
  void append_list(const Values& items, const std::string& spec);
  void append_scalar(ir::Value* scalar, const std::string& spec);

  Context& context_;
  std::string format_;
  ir::Values values_;
};

}  // namespace lanewise::frontend::kernel
