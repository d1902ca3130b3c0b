// The interface of the NumPy dialect. A function and one call's arguments go in. Out come the IR,
// and the conditions under which it serves another call. Everything here needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "frontend/numpy/formula.h"
#include "frontend/numpy/integers.h"
#include "ir/ir.h"
#include "support/source.h"

namespace lanewise::frontend::numpy {

namespace nb = nanobind;

struct Settings {
  bool fuses = true;
  bool speculates = true;  ///< Whether guards may stand in for proofs.
  bool has_symbolic_shapes = true;
  bool arguments_overlap = false;
  bool argument_overlaps_itself = false;  ///< One that is written has two indices for an element.
  /// A bit for each of the first 64 inputs that is a read-only array, and that the code may write.
  std::uint64_t read_only_inputs = 0;
  bool targets_gpu = false;
  bool contracts = false;
  bool approximates = false;
};

/// Something that each call supplies: an argument, a part of one, or a global array or object.
struct Input {
  enum class Source : std::uint8_t {
    Argument,   ///< At `position`.
    Item,       ///< Of the parent, a tuple or list, at `position`.
    Attribute,  ///< Of the parent, named `key`.
    Entry,      ///< Of the parent, a dict, under `key`.
    Captured,   ///< It is `key` itself.
    Journal,    ///< Where the code notes what it assigns to the parent's attribute named `key`.
  };

  Source source = Source::Argument;
  int parent = -1;
  int position = 0;
  nb::object key{};
  std::string path;  ///< "grid.cells"
};

/// What an input is, in the call that is being translated.
struct Description {
  enum class Kind : std::uint8_t { Static, Number, Array, Sequence, Object };

  Kind kind = Kind::Static;
  ir::Type type = ir::DType::I64;  ///< A complex number is a vector of two.
  bool is_weak = false;            ///< A Python number, rather than one of NumPy's.
  std::vector<Word> words{};
  bool is_on_gpu = false;
};

/// Called once for each input, in order. The object is null for a journal.
using Describe = std::function<Description(const Input& input, nb::handle object)>;

/// A journal is an array of u64: one of these, a `type_code`, and then either the parts of a
/// number, or an array's rank and its words. That array is among the results too, which keeps it
/// alive.
enum class Journal : std::uint8_t { Empty, Number, Array };
inline constexpr int kJournalWords = 32;

/// The dtype, plus 16 if it is complex and 32 if it is a Python number.
int type_code(const ir::Type& type, bool is_weak = false);
ir::Type type_from_code(int code);
inline bool is_weak_code(int code) { return code >= 32; }

/// How to make a Python object from the entry function's results, which numbers and arrays take in
/// order.
struct Result {
  /// A `Choice` is its second item if its first is true, and otherwise its third.
  enum class Kind : std::uint8_t { Static, Input, Number, Array, Tuple, List, Choice };

  Kind kind = Kind::Static;
  nb::object value{};
  int input = -1;
  bool is_weak = false;
  bool is_read_only = false;
  bool may_be_input = false;  ///< An array that paths join in, so it may be an argument itself.
  std::vector<Result> items{};
};

/// A global, a dict's entry or a closure's cell, whose value was compiled in. With no key, a list
/// or dict is watched whole, and the value is a copy of it.
struct Watch {
  nb::object holder;
  nb::object key;
  nb::object value;
};

struct Translation {
  ir::Module module;
  SiteTable sites;
  std::vector<nb::object> exceptions;  ///< Keeps alive the classes that `sites` names.
  /// Each number, array and journal is a parameter of the entry function, in order.
  std::vector<Input> inputs;
  std::vector<Watch> watches;
  Formula formula;
  std::vector<Guard> guards;
  Result result;
  /// The journals whose attribute may have been bound to an array, whose results come last.
  std::vector<std::pair<int, Result>> rebound;
  std::vector<ir::Values> result_shapes;  ///< The extents of each array among the results.
  std::vector<std::pair<Site, std::string>> remarks;  ///< For `report`.
  double milliseconds = 0;                            ///< What it took, for the caller to set.
};

/// `definition` is a `lanewise._native.definition.Definition`, and `arguments` has one for each of
/// its parameters. Throws `nb::python_error`, of a class that is a `LanewiseCompilationError` if
/// the function is at fault.
Translation translate(nb::handle definition, std::span<PyObject* const> arguments,
                      const Settings& settings, const Describe& describe);

/// Adds the dialect's own Python types to the extension module.
void bind_dialect(nb::module_& module);

}  // namespace lanewise::frontend::numpy
