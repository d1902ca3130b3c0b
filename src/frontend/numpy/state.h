#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/context.h"
#include "frontend/numpy/integers.h"
#include "frontend/numpy/translate.h"
#include "frontend/numpy/values.h"

namespace lanewise::frontend::numpy {

/// A message for `State::check`, with the integers that it shows.
struct Message {
  Message(const char* text = "") : format(text) {}  // NOLINT(*-explicit-*)

  std::string format;
  Ints numbers;

  Message operator<<(const std::string& text) &&;
  Message operator<<(const Int& number) &&;
  /// As NumPy shows a shape: "(2,3)".
  Message operator<<(const Ints& shape) &&;
};

/// A `matmul` op that does `result = matrix @ vector`.
struct MatrixVector {
  ir::Op* op;
  View matrix;
  View vector;
  View result;
};

class Dialect;

/// All that one translation of a native function keeps.
class State : public Context {
 public:
  State(const Settings& settings, const Describe& describe, const std::string& name);

  const Settings& settings;
  Translation output;
  std::vector<Word> block;  ///< The arguments of the call that is being translated.
  ir::Function& function;
  Integers z;
  bool runs_on_gpu = settings.targets_gpu;  ///< As far as the inputs so far tell.
  std::optional<MatrixVector> last_matrix_vector;
  Dialect* activation = nullptr;  ///< The innermost.
  /// By variable name: what the attributes that the code assigns held when the call began.
  std::map<std::string, Value> initial_attributes;

  // ---- Regions

  /// Builds at the end of a new or reopened region.
  void inside(Scope scope, const std::function<void()>& fill);
  /// Builds in an enclosing region, just ahead of the control op that is being built.
  void back_in(ir::Region* home, const std::function<void()>& fill);
  [[nodiscard]] ir::Region* here() const { return z.scopes.back().region; }

  /// Whether no loop has begun since `home`. Only then does a recipe or selection that was made
  /// there still say what its array holds: a later part of a loop's body may write either.
  [[nodiscard]] bool is_current(const ir::Region* home) const;
  /// Null unless the value is a selection that is current.
  [[nodiscard]] const Selection* selection_of(nb::handle value) const;
  /// Null unless the storage has a recipe that is current.
  [[nodiscard]] const Recipe* recipe_of(const View& view) const;

  // ---- Failure

  /// Raises `exception` at run time unless the condition holds.
  void check(ir::Value* condition, nb::handle exception, const Message& message);
  void check(ir::Value* condition, nb::handle exception, std::string format, ir::Values values,
             bool is_users = false);
  /// Raises at run time if control gets here, and walks no further on this path.
  [[noreturn]] void fail(nb::handle exception, const Message& message);
  /// The compile error for what would raise `exception` in NumPy, whatever the data.
  [[nodiscard]] CompileError fault(nb::handle exception, const std::string& message) const;
  [[nodiscard]] CompileError unsupported(const std::string& what) const;
  void remark(const std::string& text);

  // ---- Arrays that are not yet in memory

  /// The caller gives it its recipe or its memory.
  std::shared_ptr<Storage> new_storage(const ir::Type& element, Ints shape);
  int new_origin() { return next_origin_++; }
  [[nodiscard]] int origin_count() const { return next_origin_; }
  std::vector<std::weak_ptr<Storage>> pending;  ///< Oldest first.
  /// Those whose `moves` are taken to be 1 in the code that is being built.
  std::set<Int> unstretched;

  // ---- Inputs

  nb::list argument_lists;  ///< What stands for each tuple or list among them.
  Value add_input(Input input, nb::handle object);
  /// The runtime value for a global array, or an object.
  Value capture(nb::handle object);
  /// The value that an attribute or entry of an instance has when the call begins.
  Value member(int input, Input::Source source, nb::handle key);
  [[nodiscard]] nb::handle object_of(int input) const { return objects_[input]; }
  /// The journal for an attribute: its position among the inputs, and its array.
  std::pair<int, ir::Value*> journal(int input, nb::handle name);
  [[nodiscard]] const auto& journals() const { return journals_; }
  void watch(nb::handle holder, nb::handle key, nb::handle value);
  /// Whether a list or dict can be reached from the globals and cells that have been read.
  [[nodiscard]] bool is_global(nb::handle container) const;
  /// What has been read of those.
  [[nodiscard]] nb::list global_values() const;

 private:
  ir::Value* add_parameter(const Input& input, const Description& description);
  ir::Value* with_known_range(ir::Value* parameter);
  Value add_array(ir::Value* parameter);

  const Describe& describe_;
  Frame frame_;
  int next_origin_ = 1;              ///< Those of inputs are not positive.
  std::vector<nb::object> objects_;  ///< One for each input.
  std::map<const void*, Value> by_identity_;
  std::map<std::tuple<int, Input::Source, std::string>, Value> members_;
  std::map<std::pair<int, std::string>, std::pair<int, ir::Value*>> journals_;
};

}  // namespace lanewise::frontend::numpy
