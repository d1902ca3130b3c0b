#include "frontend/symbol.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/record.h"

namespace lanewise::frontend {
namespace {

PyTypeObject* symbol_class = nullptr;

ir::Type type_of(const Symbol::Content& content) {
  if (const auto* reference = std::get_if<Reference>(&content)) return reference->type();
  if (const auto* array = std::get_if<Array>(&content)) return array->root->type;
  return std::get<ir::Value*>(content)->type;
}

[[noreturn]] void refuse_static_use(const Symbol& symbol) {
  const std::string message = fmt::format(
      "a runtime value ({}) is used where a static one is needed", describe(symbol.type));
  throw nb::type_error(message.c_str());
}

}  // namespace

ir::Type Reference::type() const {
  const ir::Shape element = root->type.shape();
  std::array extents{1, 1};
  int rank = 0;
  for (int axis = 0; axis < element.rank; ++axis) {
    const Pick& pick = picks[axis];
    if (!pick.keeps_axis()) continue;
    const bool is_whole_axis = pick.kind == Pick::Kind::Whole;
    extents[rank++] =
        is_whole_axis ? element.extent(axis) : static_cast<int>(pick.positions.size());
  }
  return {root->dtype(), {rank, extents[0], extents[1]}};
}

bool Reference::is_whole() const {
  return std::ranges::all_of(picks,
                             [](const Pick& pick) { return pick.kind == Pick::Kind::Whole; });
}

Value make_symbol(Symbol::Content content, Lifetime lifetime) {
  Value object = nb::inst_alloc(nb::handle(symbol_class));
  ir::Type type = type_of(content);
  new (nb::inst_ptr<Symbol>(object)) Symbol{std::move(content), std::move(type), lifetime};
  nb::inst_mark_ready(object);
  return object;
}

const Symbol* as_symbol(nb::handle value) {
  const bool is_ready = Py_TYPE(value.ptr()) == symbol_class && nb::inst_ready(value);
  return is_ready ? nb::inst_ptr<Symbol>(value) : nullptr;
}

bool holds_symbol(nb::handle value) {
  PyObject* object = value.ptr();
  if (is_symbol(value)) return true;
  if (PyMethod_Check(object)) return holds_symbol(PyMethod_GET_SELF(object));
  if (PySlice_Check(object)) {
    const auto* slice = reinterpret_cast<PySliceObject*>(object);
    return is_symbol(slice->start) || is_symbol(slice->stop) || is_symbol(slice->step);
  }
  if (!is_sequence(value) && !PyDict_Check(object)) {
    return is_record(value) && holds_symbol(members_of(value));
  }
  const RecursionGuard guard(" in a static container");
  const Value items = PyDict_Check(object) ? checked(PyDict_Values(object)) : nb::borrow(value);
  PyObject** first = PySequence_Fast_ITEMS(items.ptr());
  return std::any_of(first, first + PySequence_Fast_GET_SIZE(items.ptr()), holds_symbol);
}

Value map_symbols(const Value& value, const std::function<Value(const Value&)>& replace) {
  if (is_symbol(value)) return replace(value);
  if (!holds_symbol(value) || PySlice_Check(value.ptr())) return value;
  const RecursionGuard guard(" in a static container");
  if (PyMethod_Check(value.ptr())) {
    const Value self = map_symbols(nb::borrow(PyMethod_GET_SELF(value.ptr())), replace);
    return bind_method(PyMethod_GET_FUNCTION(value.ptr()), self);
  }
  if (is_record(value)) {
    return map_members(value, [&](const Value& member) { return map_symbols(member, replace); });
  }
  if (PyDict_Check(value.ptr())) {
    nb::dict mapped;
    for (const auto [key, item] : nb::borrow<nb::dict>(value)) {
      mapped[key] = map_symbols(nb::borrow(item), replace);
    }
    return mapped;
  }
  Values items = items_of(value);
  for (Value& item : items) item = map_symbols(item, replace);
  return PyList_Check(value.ptr()) ? to_list(items) : to_tuple(items);
}

std::string describe(const ir::Type& type) {
  const ir::Shape shape = type.shape();
  std::string element(ir::spelling(type.dtype()));
  if (shape.rank == 1) element = fmt::format("vector({}, {})", shape.rows, element);
  if (shape.rank == 2) element = fmt::format("matrix({}, {}, {})", shape.rows, shape.cols, element);
  return type.is_array() ? fmt::format("a {}-D array of {}", type.array().rank(), element)
                         : element;
}

std::string describe(nb::handle value) {
  if (const Symbol* symbol = as_symbol(value)) return describe(symbol->type);
  if (is_struct(value)) {
    return fmt::format("a struct of {}", to_text(nb::str(", ").attr("join")(members_of(value))));
  }
  return value.is_none() ? "None" : class_name(value);
}

void bind_symbol(nb::module_& module) {
  // Python code that asks for a symbol's value gets an error, never an answer about its identity.
  const auto bound =
      nb::class_<Symbol>(module, "RuntimeValue", nb::is_final(),
                         "What compile-time code sees of a value that exists only at run time.")
          .def("__repr__",
               [](const Symbol& self) {
                 return nb::str(fmt::format("<runtime {}>", describe(self.type)).c_str());
               })
          .def("__bool__", [](const Symbol& self) -> bool { refuse_static_use(self); })
          .def("__index__", [](const Symbol& self) -> int { refuse_static_use(self); })
          .def("__hash__", [](const Symbol& self) -> int { refuse_static_use(self); })
          .def("__eq__", [](const Symbol& self, nb::handle) -> bool { refuse_static_use(self); });
  symbol_class = reinterpret_cast<PyTypeObject*>(bound.ptr());
}

}  // namespace lanewise::frontend
