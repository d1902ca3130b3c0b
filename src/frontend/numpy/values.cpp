#include "frontend/numpy/values.h"

#include <algorithm>
#include <utility>

#include "frontend/numpy/translate.h"

namespace lanewise::frontend::numpy {
namespace {

PyTypeObject* dynamic_class = nullptr;

struct Imports {
  nb::handle language = nb::module_::import_("lanewise._native.language").release();
  nb::handle counted = import_from("lanewise._native.core.protocols", "Counted");
  nb::handle ndarray = import_from("numpy", "ndarray");
  nb::handle generic = import_from("numpy", "generic");
};

bool is_python_number(PyObject* object) {
  return !is_instance(object, imported<Imports>().generic) &&
         (PyLong_Check(object) || PyFloat_Check(object) || PyComplex_Check(object));
}

[[noreturn]] void refuse_static_use() {
  throw nb::type_error("a value that is known only at run time is used where a constant is needed");
}

}  // namespace

int type_code(const ir::Type& type, bool is_weak) {
  return static_cast<int>(type.dtype()) + (is_complex(type) ? 16 : 0) + (is_weak ? 32 : 0);
}

ir::Type type_from_code(int code) {
  return {static_cast<ir::DType>(code % 16), (code & 16) != 0 ? ir::Shape::vector(2) : ir::Shape{}};
}

View::View(std::shared_ptr<Storage> whole) : storage(std::move(whole)), shape(storage->shape) {
  for (int axis = 0; axis < rank(); ++axis) subscripts.push_back({0, 1, axis});
}

ir::Type View::element() const {
  return part < 0 ? storage->element : ir::Type(storage->element.dtype());
}

bool View::is_whole() const {
  const View whole(storage);
  return part < 0 && shape == whole.shape && subscripts == whole.subscripts;
}

bool intersect(const Origins& a, const Origins& b) {
  return std::ranges::any_of(a, [&](int origin) { return b.contains(origin); });
}

Dynamic::Dynamic(Content content) : content_(std::move(content)) { count_holder(1); }

Dynamic::~Dynamic() { count_holder(-1); }

void Dynamic::replace(Content content) {
  count_holder(-1);
  content_ = std::move(content);
  count_holder(1);
}

void Dynamic::count_holder(int change) {
  if (const auto* view = std::get_if<View>(&content_)) view->storage->holders += change;
}

Value make_dynamic(Dynamic::Content content) {
  Value object = nb::inst_alloc(nb::handle(dynamic_class));
  new (nb::inst_ptr<Dynamic>(object)) Dynamic(std::move(content));
  nb::inst_mark_ready(object);
  return object;
}

Dynamic* as_dynamic(nb::handle value) {
  const bool is_ready = Py_TYPE(value.ptr()) == dynamic_class && nb::inst_ready(value);
  return is_ready ? nb::inst_ptr<Dynamic>(value) : nullptr;
}

bool holds_dynamic(nb::handle value) {
  PyObject* object = value.ptr();
  if (as_dynamic(value) != nullptr || is_array(value)) return true;
  if (value.type().is(imported<Imports>().counted)) return true;  // Python cannot iterate over it.
  if (PyMethod_Check(object)) return holds_dynamic(PyMethod_GET_SELF(object));
  if (PySlice_Check(object)) {
    const auto* slice = reinterpret_cast<PySliceObject*>(object);
    return holds_dynamic(slice->start) || holds_dynamic(slice->stop) || holds_dynamic(slice->step);
  }
  if (!is_sequence(value) && !PyDict_Check(object)) return false;
  const RecursionGuard guard(" in a container");
  const Value items = PyDict_Check(object) ? checked(PyDict_Values(object)) : nb::borrow(value);
  return std::ranges::any_of(items_of(items), holds_dynamic);
}

bool is_array(nb::handle value) {
  if (as_dynamic(value) == nullptr) return is_instance(value, imported<Imports>().ndarray);
  return content_of<View>(value) != nullptr || content_of<Selection>(value) != nullptr;
}

bool is_number(nb::handle value) {
  if (as_dynamic(value) != nullptr) return content_of<Number>(value) != nullptr;
  return is_python_number(value.ptr()) ||
         (is_instance(value, imported<Imports>().generic) && !PyUnicode_Check(value.ptr()));
}

bool is_weak(nb::handle value) {
  const auto* number = content_of<Number>(value);
  return number != nullptr ? number->is_weak : is_python_number(value.ptr());
}

Value language(const char* name) { return imported<Imports>().language.attr(name); }

void bind_dialect(nb::module_& module) {
  const auto bound =
      nb::class_<Dynamic>(module, "NativeValue", nb::is_final(),
                          "What a native function's constants see of its runtime values.")
          .def("__repr__", [](const Dynamic&) { return "<runtime value>"; })
          .def("__format__", [](const Dynamic&, nb::handle) -> nb::str { refuse_static_use(); })
          .def("__bool__", [](const Dynamic&) -> bool { refuse_static_use(); })
          .def("__index__", [](const Dynamic&) -> int { refuse_static_use(); })
          .def("__hash__", [](const Dynamic&) -> int { refuse_static_use(); })
          .def("__eq__", [](const Dynamic&, nb::handle) -> bool { refuse_static_use(); });
  dynamic_class = reinterpret_cast<PyTypeObject*>(bound.ptr());
}

Operand whole_of(const View& view) {
  return {.array = view, .moves = Ints(view.rank(), 1), .type = view.element()};
}

}  // namespace lanewise::frontend::numpy
