// Typed SSA with structured control flow. A function is a tree of regions and ops; a value is
// visible after its definition, in the same region and those nested in it.
//
// There are no use lists. A pass reads one function and builds the next (see `Rewriter`), which
// keeps every pass linear in the size of the code.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/opcode.h"
#include "ir/scalar.h"
#include "ir/type.h"
#include "support/source.h"

namespace lanewise::ir {

struct Op;
struct Region;

struct Value {
  Type type;
  std::uint32_t id = 0;  ///< Dense within the function, to index side tables.
  Op* def = nullptr;     ///< Null for a region's argument.
  Region* region = nullptr;
  std::string name;  ///< Only for reading dumps. May be empty or repeated.

  [[nodiscard]] DType dtype() const { return type.dtype(); }
  /// The defining op, if it has this opcode.
  [[nodiscard]] const Op* defined_by(Opcode code) const;
  [[nodiscard]] std::optional<Scalar> constant() const;
  /// Of an integer constant.
  [[nodiscard]] std::optional<std::int64_t> constant_int() const;
};

using Values = std::vector<Value*>;
using ValueSpan = std::span<Value* const>;

/// What an access does about an index that is out of range.
enum class Bounds : std::uint8_t {
  Guard,      ///< Skips the access, reads zero, and reports it.
  Raise,      ///< Ends the launch with an error.
  Clamp,      ///< Uses the nearest index in range.
  Unchecked,  ///< The index is trusted.
};

/// The static part of an op. `ops.def` says which op uses which.
struct Attributes {
  std::int64_t immediate = 0;
  Opcode combiner = Opcode::Add;
  Bounds bounds = Bounds::Guard;
  bool fast = false;       ///< A float op may be fused, reordered or approximated.
  bool whole = false;      ///< A parallel loop's trip count is a multiple of its lanes.
  bool rare = false;       ///< An `if` whose condition seldom holds.
  bool read_only = false;  ///< Nothing writes a `read`'s array while its task runs.
  bool alone = false;      ///< No other thread touches an atomic's array, unless a `claim` fails.
  bool automatic = false;  ///< A `for` may be reordered or made parallel, where no one can tell.
  bool polls = false;      ///< A `for` looks for Ctrl-C after each iteration.
  /// It is proved that no iteration of a parallel loop touches what another stores.
  bool independent = false;
  int threads = 0;  ///< Caps the threads of a parallel loop or launch; 0 for no cap.
  int lanes = 0;    ///< The iterations a parallel loop runs at once; 0 until that is decided.
  int cycles = 0;   ///< An estimate for a call; 0 if the callee may run for any length of time.
  std::string text{};

  bool operator==(const Attributes&) const = default;
};

struct Op {
  Opcode code = Opcode::Const;
  Site site = kNoSite;
  Attributes attributes;
  Values operands;
  Values results;
  std::vector<Region*> regions;
  Region* parent = nullptr;

  [[nodiscard]] Value* result() const { return results.front(); }
};

struct Region {
  Values arguments;
  std::vector<Op*> ops;
  Values yields;
  Op* parent = nullptr;  ///< Null for a function's body, and until an op adopts the region.
};

/// What makes a function a task. Its first parameters are a box: an i64 begin and end per axis.
struct TaskInfo {
  int rank = 1;
  std::vector<Opcode> combiners;  ///< How the results of two boxes merge.
  int grain = 1;                  ///< Boxes run best with a multiple of this on the last axis.
  std::int64_t cost = 1;          ///< Estimated cycles for `grain` iterations.
  bool bounded = true;            ///< False if inner loops make `cost` a guess.
  int block_size = 0;             ///< On a GPU, the threads in each block.
  Site site = kNoSite;
  /// The last parameter is an i64 that stands in for `cost`, worked out from inner loops' lengths.
  bool is_told_cost = false;
};

/// Owns its regions, ops and values. The body's arguments are the parameters, and what the body
/// yields is returned.
class Function {
 public:
  explicit Function(std::string name);
  Function(const Function&) = delete;
  Function(Function&&) = default;
  Function& operator=(const Function&) = delete;
  Function& operator=(Function&&) = default;
  ~Function() = default;

  std::string name;
  std::optional<TaskInfo> task;

  [[nodiscard]] Region& body() { return regions_.front(); }
  [[nodiscard]] const Region& body() const { return regions_.front(); }
  [[nodiscard]] const Values& parameters() const { return body().arguments; }
  [[nodiscard]] std::size_t value_count() const { return values_.size(); }

  /// The function's one value with these bits. Constants are visible everywhere, so no pass has
  /// to move or merge them, and their ops are in no region's list.
  Value* constant(Scalar value);
  [[nodiscard]] const Values& constants() const { return constants_; }

  /// A region that no op has adopted yet.
  Region* new_region();
  /// Legal at any time, so a front end can add a parameter when it first needs it.
  Value* add_argument(Region& region, Type type, std::string name = {});
  /// Appends an op with no operands or results. Most code wants `Builder`.
  Op* append_op(Region& region, Opcode code);
  Value* add_result(Op& op, Type type);

 private:
  Value* new_value(Type type, Region& region);

  std::deque<Region> regions_;
  std::deque<Op> ops_;
  std::deque<Value> values_;
  Values constants_;
  std::map<std::pair<DType, Word>, Value*> constant_by_bits_;
};

/// A kernel, which is function 0, with the funcs and tasks that it uses.
struct Module {
  std::vector<std::unique_ptr<Function>> functions;

  /// Returns the number by which calls name the new function.
  int add(std::string name);
  [[nodiscard]] Function& operator[](std::int64_t index) const { return *functions[index]; }
  [[nodiscard]] Function& entry() const { return *functions.front(); }
};

/// Calls `visit` on every op under `region`, each before those nested in it.
template <typename Visitor>
void walk(const Region& region, Visitor&& visit) {
  for (Op* op : region.ops) {
    visit(*op);
    for (const Region* nested : op->regions) walk(*nested, visit);
  }
}

/// Calls `visit` on every op nested in `op`.
template <typename Visitor>
void walk_inside(const Op& op, Visitor&& visit) {
  for (const Region* nested : op.regions) walk(*nested, visit);
}

/// Whether `value` is defined in one of the regions of `op`, at any depth.
bool is_defined_inside(const Value& value, const Op& op);

/// The nearest op around `op` with this opcode, or null.
const Op* enclosing(const Op& op, Opcode code);

/// The array in which a chain of views starts.
const Value* root_of(const Value* array);

/// The parts of an access by logical index.
struct Access {
  explicit Access(const Op& op);

  Value* array;
  ValueSpan indices;
  ValueSpan path;
  Value* value = nullptr;  ///< Null for a load.

  /// The indices, then the path.
  [[nodiscard]] ValueSpan subscripts() const {
    return {indices.data(), indices.size() + path.size()};
  }
};

bool is_access(Opcode code);
/// Whether it is an `exchange`, a `cas` or an `observe`.
bool synchronizes(Opcode code);

/// How many times each value, by id, is an operand or is yielded.
std::vector<int> count_uses(const Function& function);

/// Whether any op under `region` has this opcode.
bool contains(const Region& region, Opcode code);

}  // namespace lanewise::ir
