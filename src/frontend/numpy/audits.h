// A recipe runs only for the elements that something reads, but NumPy would raise for any of them.
// So one that may raise gets an *audit* where it is written: a loop that makes just its checks. The
// audit is taken out again as soon as another loop computes every element, as one nearly always
// does.
#pragma once

#include "frontend/numpy/evaluation.h"

namespace lanewise::frontend::numpy {

void add_audit(State& state, const std::shared_ptr<Storage>& storage);
/// For a loop over `shape` that is about to be built, beside the recipes that it computes.
void drop_audits(State& state, const Survey& survey, const Ints& shape);

}  // namespace lanewise::frontend::numpy
