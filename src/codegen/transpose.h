// Moves between elements in memory, one for each lane, and rows that hold one component of them
// all.
#pragma once

#include "codegen/lane_builder.h"

namespace lanewise::codegen {

Parts gather_elements(LaneBuilder& b, const Parts& addresses, llvm::Type* scalar, int size);

/// Where lanes share an address, the last one wins.
void scatter_elements(LaneBuilder& b, const Parts& addresses, const Parts& rows);

}  // namespace lanewise::codegen
