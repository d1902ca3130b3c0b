#include "frontend/kernel/language.h"

namespace lanewise::frontend::kernel {

ir::DType to_dtype(nb::handle dtype) {
  const Value resolved =
      is_instance(dtype, language().dtype) ? nb::borrow(dtype) : language().resolve_scalar(dtype);
  return static_cast<ir::DType>(nb::cast<int>(resolved.attr("_code")));
}

Value from_dtype(ir::DType dtype) { return language().dtypes_by_code[static_cast<int>(dtype)]; }

ir::Shape shape_of_type(nb::handle matrix_type) {
  return {nb::cast<int>(matrix_type.attr("ndim")), nb::cast<int>(matrix_type.attr("n")),
          nb::cast<int>(matrix_type.attr("m"))};
}

Value from_shape(ir::Shape shape) {
  Values extents;
  for (int axis = 0; axis < shape.rank; ++axis) extents.push_back(nb::int_(shape.extent(axis)));
  return to_tuple(extents);
}

}  // namespace lanewise::frontend::kernel
