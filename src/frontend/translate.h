// The front end's whole interface: a Python function and a description of its arguments go in, and
// IR comes out, with what a call must do to run it. Everything here needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ir/ir.h"
#include "support/source.h"

namespace lanewise::frontend {

namespace nb = nanobind;

struct Options {
  ir::DType default_fp = ir::DType::F32;
  ir::DType default_ip = ir::DType::I32;
  ir::Bounds bounds = ir::Bounds::Guard;
  bool is_gpu = false;
  bool debug = false;
  bool fast_math = true;
  bool short_circuit_operators = true;
  int default_block_size = 128;  ///< On a GPU.
  int unrolling_limit = 32;
};

/// The type with which kernels see an object, if it is an array: static for a field, dynamic for an
/// ndarray. It may throw `nb::python_error`, say for an array that `lw.reset()` ended.
using ClassifyArray = std::function<std::optional<ir::ArrayType>(nb::handle object)>;

/// The type of a value or array that is supplied at each call; otherwise the object, which is a
/// template or has members.
using Argument = std::variant<nb::handle, ir::Type>;

/// An attribute of an argument, or of an earlier member, that each call reads as one more argument.
struct Member {
  int parent = -1;  ///< A position. Those of members follow those of the kernel's parameters.
  nb::object name;
  nb::object annotation;
  std::string path;          ///< "state.links.mass"
  nb::object value;          ///< In the call that is being translated.
  bool is_gradient = false;  ///< Of an array. `ClassifyMember` finds its `value`.
};

/// Checks a member against its annotation, as if it were an argument.
using ClassifyMember = std::function<Argument(Member& member)>;

/// The member of a dataclass, struct or other object. Throws `nb::python_error` if there is none.
nb::object read_member(nb::handle holder, nb::handle name);

/// Where a call finds one parameter of the entry function. Each argument and each array object has
/// at most one binding, and those that the kernel does not use have none.
struct Binding {
  /// A position among the kernel's parameters and then the members, or -1.
  int argument = -1;
  /// If `argument` is -1: an array that was reached through a global, a closure or a template.
  nb::object captured;
  /// As the user wrote it, for messages.
  std::string name;
};

/// A module global whose value was frozen into the code.
struct FrozenGlobal {
  nb::dict globals;
  nb::str name;
  nb::object value;
};

struct Translation {
  ir::Module module;
  SiteTable sites;
  std::vector<Binding> bindings;  ///< One for each parameter of `module.entry()`.
  std::vector<Member> members;    ///< Only those that the kernel looks at.
  std::vector<FrozenGlobal> frozen_globals;
  /// Whether Python gets the entry function's results as a tuple, rather than one value or None.
  bool returns_tuple = false;
  /// If the result has structs or nested tuples: the function that makes it from that tuple.
  nb::object assemble_result;
  double milliseconds = 0;  ///< What it took, for the caller to set.
};

/// Translates a kernel. `definition` is its `lanewise._lang.definition.Definition`, and `arguments`
/// has an entry for each of its parameters. Issues Python warnings itself.
///
/// Throws `CompileError` for a mistake in the kernel, and `nb::python_error` for an interruption or
/// a warning that the user's filter turns into an error.
Translation translate_kernel(nb::handle definition, std::span<const Argument> arguments,
                             const Options& options, const ClassifyArray& classify,
                             const ClassifyMember& classify_member);

/// Whether this thread is running a plain Python function that a kernel called, so that an array's
/// elements are runtime values.
bool is_tracing();

/// Adds the front end's own Python types to the extension module.
void bind_frontend(nb::module_& module);

}  // namespace lanewise::frontend
