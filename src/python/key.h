#pragma once

#include <nanobind/nanobind.h>

#include <string_view>
#include <vector>

#include "runtime/small_vector.h"
#include "support/word.h"

namespace lanewise::python {

namespace nb = nanobind;

/// What a call's arguments contribute to compiled code. Calls with equal keys share it.
using Key = runtime::SmallVector<Word, 64>;

inline std::string_view bytes_of(const Key& key) {
  return {reinterpret_cast<const char*>(key.data()), key.size() * sizeof(Word)};
}

/// Appends a template argument: by value if it is immutable, else by identity. Values that Python
/// calls equal still differ here if a kernel can tell them apart: 1, 1.0 and True; 0.0 and -0.0.
///
/// `identities`, if given, gets the objects whose addresses went into the key. The key means
/// nothing once one of them has died.
void append_static_value(nb::handle object, Key& key,
                         std::vector<nb::handle>* identities = nullptr);

/// Whether the two give one key.
bool is_same_static_value(nb::handle a, nb::handle b);

}  // namespace lanewise::python
