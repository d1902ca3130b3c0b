#include "python/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "python/errors.h"
#include "python/numbers.h"

namespace lanewise::python {
namespace {

bool is_a(nb::handle object, const char* module, const char* name) {
  return nb::isinstance(object, nb::module_::import_(module).attr(name));
}

ir::DType read_dtype(nb::handle dtype) {
  return static_cast<ir::DType>(nb::cast<int>(dtype.attr("_code")));
}

void read_array_annotation(nb::handle annotation, Parameter& parameter) {
  parameter.kind = Parameter::Kind::Array;
  parameter.is_tensor = is_a(annotation, "lanewise._lang.annotations", "TensorType");
  if (const nb::object rank = annotation.attr("ndim"); !rank.is_none()) {
    parameter.rank = nb::cast<int>(rank);
  }
  if (const nb::object dtype = annotation.attr("dtype"); !dtype.is_none()) {
    parameter.dtype = read_dtype(dtype);
  }
  if (const nb::object shape = annotation.attr("element_shape"); !shape.is_none()) {
    parameter.shape = read_shape(shape);
    parameter.element_rank = parameter.shape->rank;
  } else if (const nb::object rank = annotation.attr("element_dim"); !rank.is_none()) {
    parameter.element_rank = nb::cast<int>(rank);
  } else if (parameter.dtype) {
    parameter.element_rank = 0;
  }
}

void read_annotation(nb::handle annotation, Parameter& parameter) {
  if (is_a(annotation, "lanewise._lang.annotations", "NdarrayType")) {
    read_array_annotation(annotation, parameter);
  } else if (is_a(annotation, "lanewise._lang.dtypes", "DType")) {
    parameter.kind = Parameter::Kind::Value;
    parameter.dtype = read_dtype(annotation);
    parameter.shape = ir::Shape{};
  } else if (is_a(annotation, "lanewise._lang.matrix", "MatrixType")) {
    parameter.kind = Parameter::Kind::Value;
    parameter.dtype = read_dtype(annotation.attr("dtype"));
    parameter.shape = read_shape(annotation.attr("shape"));
  } else if (is_a(annotation, "lanewise._lang.struct", "StructType")) {
    parameter.kind = Parameter::Kind::Struct;
  } else if (PyType_Check(annotation.ptr())) {
    parameter.kind = Parameter::Kind::Dataclass;
  }
}

}  // namespace

Parameter make_parameter(const nb::str& name, nb::handle annotation) {
  Parameter parameter;
  parameter.name = name;
  read_annotation(annotation, parameter);
  return parameter;
}

Signature::Signature(nb::handle definition)
    : kernel_name(nb::str(definition.attr("function").attr("__name__")).c_str()) {
  const nb::object no_default = nb::module_::import_("inspect").attr("Parameter").attr("empty");
  for (const nb::handle source : definition.attr("kernel_parameters")()) {
    Parameter& parameter = parameters.emplace_back();
    parameter.name = nb::str(source.attr("name"));
    if (nb::object value = source.attr("default"); !value.is(no_default)) {
      parameter.default_value = std::move(value);
    }
    read_annotation(source.attr("annotation"), parameter);
    if (!nb::cast<bool>(source.attr("keyword_only"))) ++positional_count_;
  }
}

nb::handle Signature::bind(PyObject* const* arguments, std::size_t count, PyObject* keywords,
                           BoundArguments& bound) const {
  if (count > positional_count_) {
    refuse(fmt::format("takes {} positional argument{}, but got {}", positional_count_,
                       positional_count_ == 1 ? "" : "s", count));
  }
  PyObject** slots = bound.extend(parameters.size());
  std::fill(std::copy_n(arguments, count, slots), slots + parameters.size(), nullptr);
  nb::handle stream = Py_None;
  for (Py_ssize_t k = 0; keywords != nullptr && k < PyTuple_GET_SIZE(keywords); ++k) {
    const std::size_t position = position_of(PyTuple_GET_ITEM(keywords, k));
    if (position == parameters.size()) {
      stream = arguments[count + k];
    } else if (std::exchange(slots[position], arguments[count + k]) != nullptr) {
      refuse(fmt::format("got two values for '{}'", parameters[position].name.c_str()));
    }
  }
  for (std::size_t position = count; position < parameters.size(); ++position) {
    if (slots[position] == nullptr) slots[position] = parameters[position].default_value.ptr();
    if (slots[position] == nullptr) {
      refuse(fmt::format("is missing the argument '{}'", parameters[position].name.c_str()));
    }
  }
  return stream;
}

std::size_t Signature::position_of(PyObject* keyword) const {
  // Names written in source are interned, so the first search nearly always succeeds.
  auto found = std::ranges::find_if(parameters, [&](auto& p) { return p.name.is(keyword); });
  if (found == parameters.end()) {
    found = std::ranges::find_if(parameters,
                                 [&](auto& p) { return p.name.equal(nb::handle(keyword)); });
  }
  if (found == parameters.end() && PyUnicode_CompareWithASCIIString(keyword, "qd_stream") != 0) {
    refuse(fmt::format("has no parameter {}", nb::repr(keyword).c_str()));
  }
  return found - parameters.begin();
}

void Signature::refuse(const std::string& problem) const {
  throw Error(errors().syntax, fmt::format("kernel {}() {}", kernel_name, problem));
}

std::string Signature::context_of(std::size_t position) const {
  return fmt::format("argument '{}' of {}(): ", parameters[position].name.c_str(), kernel_name);
}

int Signature::traverse(visitproc visit, void* arg) const {
  for (const Parameter& parameter : parameters) {
    Py_VISIT(parameter.default_value.ptr());
    Py_VISIT(parameter.reader_type.ptr());
  }
  return 0;
}

}  // namespace lanewise::python
