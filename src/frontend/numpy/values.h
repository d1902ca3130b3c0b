// What the NumPy dialect computes with. An array is a `View`: an affine map from its own indices to
// those of a `Storage`, which is either memory or, until something needs that, a `Recipe`.
#pragma once

#include <memory>
#include <set>
#include <variant>
#include <vector>

#include "frontend/context.h"
#include "frontend/numpy/int.h"

namespace lanewise::frontend::numpy {

struct Number {
  ir::Value* value;
  bool is_weak = false;  ///< A Python number, which takes the type of the array that it meets.
};

struct Storage;

/// The storage's index on one axis is `start + step * index`, for the view's index on `axis`.
struct Subscript {
  Int start;
  Int step;
  int axis = -1;  ///< -1 if the index is just `start`.

  bool operator==(const Subscript&) const = default;
};

struct View {
  View() = default;
  /// All of it.
  explicit View(std::shared_ptr<Storage> whole);

  std::shared_ptr<Storage> storage;
  Ints shape;
  std::vector<Subscript> subscripts;
  int part = -1;  ///< 0 or 1 for the real or imaginary parts of complex storage.
  bool is_read_only = false;

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] ir::Type element() const;
  [[nodiscard]] bool is_whole() const;
  bool operator==(const View&) const = default;
};

/// One input of a recipe. An array's axes are the recipe's last.
struct Operand {
  ir::Value* scalar = nullptr;
  View array{};
  /// For each axis of `array`: 1 if it follows the recipe's index, and 0 if it is stretched.
  Ints moves{};
  ir::Type type = ir::DType::I64;  ///< What its elements are converted to.

  bool operator==(const Operand&) const = default;
};

/// The operand that gives each element of a view as it is.
Operand whole_of(const View& view);

/// How to compute any one element of an array.
struct Recipe {
  enum class Kind : std::uint8_t {
    Map,     ///< Applies `function` to the operands' elements.
    Count,   ///< Each element is its index.
    Gather,  ///< The operands' elements are indices into `source`.
  };

  Kind kind = Kind::Map;
  std::vector<Operand> operands{};
  Value function{};  ///< An op's spelling, a function of scalars, or null for a plain copy.
  View source{};
  int cost = 0;  ///< In additions, not counting the operands.
  bool may_raise = false;
  Location location{};
  ir::Op* audit = nullptr;  ///< As in audits.h.
};

/// An array's axes, from the longest stride to the shortest.
using AxisOrder = std::vector<int>;

/// Two arrays may share memory only if they have an origin in common.
using Origins = std::set<int>;

bool intersect(const Origins& a, const Origins& b);

struct Storage {
  ir::Type element = ir::DType::F64;
  Ints shape;
  Origins origins;
  ir::Region* home = nullptr;  ///< Where it was made.
  std::unique_ptr<Recipe> recipe;
  ir::Value* memory = nullptr;  ///< Null while there is a recipe.
  Ints strides;                 ///< Of `memory`, in scalars.
  AxisOrder order;              ///< If it is empty, `strides` tell, and a recipe has C order.
  int holders = 0;              ///< The values that refer to it, and so may read it later.
  bool is_joined = false;       ///< It is whichever array some path gave.
};

/// `values[mask]` for two arrays of one shape. Often nothing needs the chosen elements packed
/// together, and the mask becomes a predicate.
struct Selection {
  Value mask;
  Value values;
  ir::Region* home;
};

/// An object or dict whose members are read from the call's arguments.
struct Instance {
  int input;
};

/// The Python object that stands for a runtime value. It has Python's identity: two names for one
/// array hold one of these.
class Dynamic {
 public:
  using Content = std::variant<Number, View, Selection, Instance>;

  explicit Dynamic(Content content);
  Dynamic(const Dynamic&) = delete;
  Dynamic& operator=(const Dynamic&) = delete;
  ~Dynamic();

  [[nodiscard]] const Content& content() const { return content_; }
  void replace(Content content);

  int input = -1;  ///< If it is one of the call's own objects.
  /// Null, or `(condition, a, b)` if it is a number that stands for one of two of other types.
  Value choice;

 private:
  void count_holder(int change);

  Content content_;
};

Value make_dynamic(Dynamic::Content content);
/// Null for a static value.
Dynamic* as_dynamic(nb::handle value);

template <typename Kind>
const Kind* content_of(nb::handle value) {
  const Dynamic* dynamic = as_dynamic(value);
  return dynamic == nullptr ? nullptr : std::get_if<Kind>(&dynamic->content());
}

/// Whether it is, or is a container of, a runtime value or a NumPy array.
bool holds_dynamic(nb::handle value);
/// Whether it is an array, at run time or as a global.
bool is_array(nb::handle value);
/// Whether it is a number of Python's or of NumPy's, known at run time or now.
bool is_number(nb::handle value);
/// Whether it is a number of Python's.
bool is_weak(nb::handle value);
inline bool is_complex(const ir::Type& type) { return type.shape().rank != 0; }

/// An attribute of `lanewise._native.language`.
Value language(const char* name);

}  // namespace lanewise::frontend::numpy
