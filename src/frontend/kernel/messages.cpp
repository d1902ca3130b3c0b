#include "frontend/kernel/messages.h"

#include "frontend/kernel/language.h"
#include "frontend/kernel/members.h"
#include "frontend/kernel/numbers.h"
#include "frontend/record.h"
#include "support/verbatim.h"

namespace lanewise::frontend::kernel {
namespace {

using ir::DType;

constexpr std::size_t kMaxDigits = 3;

/// spec: [<>] [+- ] [#] [0] [width] [.precision] [letter]
struct Spec {
  std::string flags;  ///< As printf wants them, with the width.
  std::string precision;
  char letter = 0;
  bool is_valid = true;

  explicit Spec(std::string_view text) {
    const auto take = [&](std::string_view choices, std::size_t most = 1) {
      const std::string_view taken =
          text.substr(0, std::min(most, text.find_first_not_of(choices)));
      text.remove_prefix(taken.size());
      return std::string(taken);
    };
    if (take("<>") == "<") flags = "-";
    if (const std::string sign = take("+- "); sign != "-") flags += sign;
    flags += take("#");
    flags += take("0");
    flags += take("0123456789", kMaxDigits);
    precision = take(".");
    if (!precision.empty()) precision += take("0123456789", kMaxDigits);
    letter = take("diuxXobfFeEgGaA").c_str()[0];
    is_valid = text.empty() && precision != ".";
  }

  [[nodiscard]] bool is_for_floats() const {
    return letter != 0 && std::string_view("fFeEgGaA").find(letter) != std::string_view::npos;
  }
};

}  // namespace

void Message::append_text(std::string_view text) { format_ += verbatim(text); }

void Message::append(nb::handle value, const std::string& spec) {
  context_.check_stack();
  const Symbol* symbol = as_symbol(value);
  if (is_instance(value, language().text)) {
    for (const Value& piece : items_of(value.attr("pieces"))) append(piece[0], to_text(piece[1]));
  } else if (symbol != nullptr && symbol->type.is_aggregate()) {
    append_list(items_of(items_of_aggregate(context_, nb::borrow(value))), spec);
  } else if (is_struct(value)) {
    const char* before = "{";
    for (const auto [name, member] : members_of(value)) {
      append_text(fmt::format("{}'{}': ", std::exchange(before, ", "), to_text(name)));
      append(member, spec);
    }
    format_ += '}';
  } else if (is_sequence(value) || is_static_matrix(value)) {
    append_list(items_of(value), spec);
  } else if (PyLong_CheckExact(value.ptr()) && spec.empty()) {
    append_text(to_text(value));
  } else if (is_static_scalar(value) || holds_symbol(value)) {
    append_scalar(to_ir(context_, value), spec);
  } else {
    append_text(to_text(checked(PyObject_Format(value.ptr(), nb::str(spec.c_str()).ptr()))));
  }
}

void Message::append_list(const Values& items, const std::string& spec) {
  format_ += '[';
  for (const Value& item : items) {
    if (&item != items.data()) format_ += ", ";
    append(item, spec);
  }
  format_ += ']';
}

void Message::append_scalar(ir::Value* scalar, const std::string& text) {
  Spec spec(text);
  const DType dtype = scalar->dtype();
  const bool is_float = ir::is_float(dtype) || spec.is_for_floats();
  const bool is_misfit =
      is_float ? spec.letter != 0 && !spec.is_for_floats() : !spec.precision.empty();
  if (!spec.is_valid || is_misfit) {
    throw context_
        .error(ErrorKind::Type, "cannot show {} with the format '{}'", ir::spelling(dtype), text)
        .help(ir::is_float(dtype) ? "use a format such as .3f, 10.2e or g"
                                  : "use a format such as d, 08d or x");
  }
  ir::Builder& builder = context_.builder();
  if (is_float) {
    if (spec.letter == 0 && spec.precision.empty() && dtype == DType::F64) spec.precision = ".12";
    if (spec.letter == 0) spec.letter = 'f';
    values_.push_back(builder.cast(scalar, DType::F64));
  } else {
    const bool is_decimal = spec.letter == 0 || spec.letter == 'd' || spec.letter == 'i';
    if (is_decimal) spec.letter = dtype == DType::U64 ? 'u' : 'd';
    values_.push_back(spec.letter == 'd'
                          ? builder.cast(scalar, DType::I64)
                          : builder.cast(builder.cast(scalar, ir::unsigned_of(dtype)), DType::U64));
    // Binary goes through a formatter that spells left alignment as Python does.
    if (spec.letter == 'b' && spec.flags.starts_with('-')) spec.flags[0] = '<';
  }
  format_ += '%' + spec.flags + spec.precision + spec.letter;
}

}  // namespace lanewise::frontend::kernel
