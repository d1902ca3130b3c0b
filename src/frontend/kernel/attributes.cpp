#include "frontend/kernel/attributes.h"

#include <algorithm>
#include <string_view>

#include "frontend/kernel/calls.h"
#include "frontend/kernel/helpers.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/members.h"
#include "frontend/kernel/numbers.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {
namespace {

/// What Quadrants programs order their loops by. Code is specialised on the innermost axis alone,
/// so the others are taken to go round in order.
Value likely_layout(const ir::ArrayType& type) {
  const auto is_packed = [](const ir::Axis& axis) { return axis.stride != ir::kDynamic; };
  const auto next = std::ranges::find_if(type.axes, is_packed) - type.axes.begin() + 1;
  if (next >= type.rank()) return nb::none();
  Values axes;
  for (int k = 0; k < type.rank(); ++k) axes.push_back(nb::int_((next + k) % type.rank()));
  return to_tuple(axes);
}

/// Null if an array has no such attribute of its own in a kernel.
Value array_attribute(Context& context, const Value& object, const ir::ArrayType& type,
                      std::string_view name, Node written) {
  if (name == "dtype") return from_dtype(type.dtype);
  if (name == "element_shape") {
    return Value(nb::module_::import_("lanewise._lang.python_builtins").attr("ElementShape"))(
        from_shape(type.element));
  }
  if (name == "fill") return bind_method(language().fill_array, object);
  if (name == "n" && type.element.rank != 0) return nb::int_(type.element.rows);
  if (name == "m" && type.element.rank != 0) return nb::int_(type.element.cols);
  if (name == "size" && type.rank() == 1 && !type.is_static()) {
    return context.symbol(runtime_extent(context, array_of(context, object, written), 0));
  }
  if (name == "_qd_layout" && !type.is_static()) return likely_layout(type);
  if (name != "shape") return {};
  Values extents;
  for (int axis = 0; axis < type.rank(); ++axis) {
    const std::int64_t extent = type.axes[axis].extent;
    extents.push_back(
        extent == ir::kDynamic
            ? context.symbol(runtime_extent(context, array_of(context, object, written), axis))
            : nb::int_(extent));
  }
  return to_tuple(extents);
}

/// Null if a runtime vector or matrix has no such attribute.
Value aggregate_attribute(Context& context, const Value& object, ir::Shape shape, nb::handle name,
                          Node written) {
  const std::string text = to_text(name);
  if (text == "n") return nb::int_(shape.rows);
  if (text == "m") return nb::int_(shape.cols);
  if (text == "ndim") return nb::int_(shape.rank);
  if (Value member = nb::getattr(language().matrix, name, nb::none()); !member.is_none()) {
    const Value declared = language().matrix.attr("__dict__").attr("get")(name);
    if (PyObject_TypeCheck(declared.ptr(), &PyStaticMethod_Type)) return member;
    return PyFunction_Check(member.ptr()) ? bind_method(member, object) : Value();
  }
  if (shape.rank != 1) return {};
  const Value positions = language().swizzle(name, 4);
  if (positions.is_none()) return {};
  Pick pick{nb::len(positions) == 1 ? Pick::Kind::One : Pick::Kind::Several};
  for (const nb::handle position : positions) {
    pick.positions.push_back(nb::cast<int>(position));
    if (pick.positions.back() < shape.rows) continue;
    throw context.error(ErrorKind::Syntax, "a vector of {} has no component '{}'", shape.rows,
                        text[pick.positions.size() - 1]);
  }
  return pick_components(context, object, {&pick, 1}, written);
}

/// What runtime values and arrays have. For anything else, Python's own attribute.
Value attribute_of(Context& context, const Value& object, nb::handle name, Node written) {
  const Symbol* symbol = as_symbol(object);
  Value found;
  if (symbol != nullptr && symbol->type.is_numeric() && to_text(name) == "is_tensor") {
    found = nb::cpp_function([is_tensor = symbol->type.is_aggregate()] { return is_tensor; });
  } else if (symbol != nullptr && symbol->type.is_aggregate()) {
    found = aggregate_attribute(context, object, symbol->type.shape(), name, written);
  } else if (is_storage(context, object)) {
    found = array_attribute(context, object, *context.array_type(object), to_text(name), written);
  }
  if (found.is_valid()) return found;
  if (symbol == nullptr) return nb::getattr(object, name);
  throw context.error(ErrorKind::Type, "{} has no attribute {}", describe(object), to_repr(name));
}

/// What a class declares under this name, before any descriptor acts. May be null.
nb::handle declared_in(nb::handle object_class, nb::handle name) {
  return _PyType_Lookup(reinterpret_cast<PyTypeObject*>(object_class.ptr()), name.ptr());
}

bool is_property(nb::handle declared) {
  return declared.is_valid() && PyObject_TypeCheck(declared.ptr(), &PyProperty_Type);
}

/// Reads what `owner` declares through one of its instances.
Value bind_declared(State& state, nb::handle declared, const Value& object, nb::handle owner) {
  if (is_property(declared)) {
    const Value getter = declared.attr("fget");
    if (!is_instance(getter, language().func)) return call_helper(state, getter, {{object}});
    return call_value(state, Callee(state, getter), {{object}}, false);
  }
  const descrgetfunc get = Py_TYPE(declared.ptr())->tp_descr_get;
  return get == nullptr ? nb::borrow(declared)
                        : checked(get(declared.ptr(), object.ptr(), owner.ptr()));
}

Value record_attribute(State& state, const Value& record, nb::handle name, Node written) {
  if (!is_struct(record) && to_text(name) == "shape") {
    return attribute_of(state, first_leaf(record), name, written);
  }
  if (const nb::handle member = PyDict_GetItem(members_of(record).ptr(), name.ptr())) {
    return nb::borrow(member);
  }
  if (const Value type = struct_type_of(record); is_struct(record) && !type.is_none()) {
    if (const nb::handle method = PyDict_GetItem(type.attr("methods").ptr(), name.ptr())) {
      return bind_declared(state, method, record, type);
    }
  }
  return nb::getattr(record, name);
}

}  // namespace

Value get_attribute(State& state, const Value& object, nb::handle name, Node written) {
  if (const auto* array = state.get<Array>(object); array != nullptr && to_text(name) == "grad") {
    // One body serves every depth of a recursion, whichever arrays it is passed.
    if (state.real_func != nullptr) {
      throw state.error(ErrorKind::Type, "a real_func cannot read an array argument's .grad")
          .help("pass the gradient as an argument of its own");
    }
    return state.inputs.gradient(*array);
  }
  if (is_symbol(object)) return attribute_of(state, object, name, written);
  if (PyModule_Check(object.ptr())) return nb::getattr(object, name);
  if (is_record(object)) return record_attribute(state, object, name, written);

  if (const nb::handle owner = state.inputs.class_of(object)) {
    if (Value member = state.inputs.member(object, name)) return member;
    if (const nb::handle declared = declared_in(owner, name)) {
      return bind_declared(state, declared, object, owner);
    }
    // Python's own error, so that `hasattr` works.
    PyErr_Format(PyExc_AttributeError, "the dataclass %U has no member %R",
                 Value(owner.attr("__name__")).ptr(), name.ptr());
    throw nb::python_error();
  }
  const nb::handle declared = declared_in(object.type(), name);
  if (is_property(declared) &&
      (is_instance(declared.attr("fget"), language().func) ||
       (!state.is_inside_static && nb::hasattr(object, "_data_oriented")))) {
    return bind_declared(state, declared, object, object.type());
  }
  if (Value member = state.inputs.member(object, name)) return member;
  return attribute_of(state, object, name, written);
}

}  // namespace lanewise::frontend::kernel
