#pragma once

#include "frontend/translate.h"

namespace lanewise::frontend {

/// Removes them with their bindings, so that a call spends nothing on them, and an alias does not
/// count as an overlap.
void drop_unused_parameters(Translation& translation);

}  // namespace lanewise::frontend
