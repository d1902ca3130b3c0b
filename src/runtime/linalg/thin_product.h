#pragma once

#include "runtime/linalg/product.h"

namespace lanewise::runtime::linalg {

/// Multiplies a large real matrix by a few vectors, as a layer of a network does with a small
/// batch. BLAS would first copy the matrix into panels, which takes as long as all the arithmetic.
///
/// Returns false, having done nothing, for any other product. Throws `OutOfMemory`.
bool multiply_thin(const Product& product, int threads);

}  // namespace lanewise::runtime::linalg
