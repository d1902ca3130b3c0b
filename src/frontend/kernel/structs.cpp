#include "frontend/kernel/structs.h"

#include <algorithm>

#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"
#include "frontend/kernel/references.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {
namespace {

nb::dict declared_members(nb::handle struct_type) {
  return nb::borrow<nb::dict>(struct_type.attr("members"));
}

/// `given` has an entry for each member. One that is None stands for zero.
Value build(Context& context, nb::handle struct_type, const nb::dict& given) {
  nb::dict members;
  for (const auto [name, declared] : declared_members(struct_type)) {
    const Value value = given.contains(name) ? Value(given[name]) : nb::none();
    if (is_instance(declared, language().struct_type)) {
      members[name] =
          value.is_none() ? build(context, declared, {}) : convert_struct(context, value, declared);
      continue;
    }
    const ir::Type type = is_instance(declared, language().matrix_type)
                              ? ir::Type(to_dtype(declared.attr("dtype")), shape_of_type(declared))
                              : ir::Type(to_dtype(declared));
    ir::Value* number =
        value.is_none() ? context.builder().zero(type) : to_ir(context, value, type.dtype());
    if (!number->type.is_scalar() && number->type.shape() != type.shape()) {
      throw context.error(ErrorKind::Type, "the member {} is {}, not {}", to_repr(name),
                          describe(type), describe(number->type));
    }
    members[name] = context.symbol(coerce(context, number, type));
  }
  return make_struct(members, struct_type);
}

Value runtime_members(Context& context, const nb::dict& given) {
  context.check_stack();
  nb::dict members;
  for (const auto [name, member] : given) {
    members[name] = is_struct(member) ? runtime_struct(context, nb::borrow(member))
                    : PyDict_Check(member.ptr())
                        ? runtime_members(context, nb::borrow<nb::dict>(member))
                        : context.symbol(to_ir(context, member));
  }
  return make_struct(members, nb::none());
}

}  // namespace

nb::dict matching_members(Context& context, const Value& value, const nb::dict& expected) {
  if (is_struct(value) || PyDict_Check(value.ptr())) {
    nb::dict members = is_struct(value) ? members_of(value) : nb::borrow<nb::dict>(value);
    bool matches = members.size() == expected.size();
    for (const auto [name, member] : expected) matches = matches && members.contains(name);
    if (matches) return members;
  }
  throw context.error(ErrorKind::Type, "expected a struct with the members {}, not {}",
                      to_text(nb::str(", ").attr("join")(expected)), describe(value));
}

Value convert_struct(Context& context, const Value& value, nb::handle struct_type) {
  // The members of a typed struct of symbols were given their types when it was made.
  if (is_struct(value) && struct_type_of(value).is(struct_type) && holds_symbol(value)) {
    return snapshot(context, value);
  }
  return build(context, struct_type,
               matching_members(context, value, declared_members(struct_type)));
}

Value runtime_struct(Context& context, const Value& value) {
  const Value type = struct_type_of(value);
  return type.is_none() ? runtime_members(context, members_of(value))
                        : convert_struct(context, value, type);
}

Value construct_struct(State& state, const Values& arguments) {
  const Value given = arguments[0].attr("_bind")(arguments[1], arguments[2]);
  return build(state, arguments[0], nb::borrow<nb::dict>(given));
}

Value cast_struct(State& state, const Values& arguments) {
  return convert_struct(state, arguments[1], arguments[0]);
}

Value untyped_struct(State& state, const Values& arguments) {
  const bool has_dict = !arguments[0].is_none();
  if (has_dict && (!PyDict_Check(arguments[0].ptr()) || nb::len(arguments[1]) != 0)) {
    throw state.error(ErrorKind::Syntax, "lw.Struct takes either keywords or one dict");
  }
  return runtime_members(state, nb::borrow<nb::dict>(arguments[has_dict ? 0 : 1]));
}

}  // namespace lanewise::frontend::kernel
