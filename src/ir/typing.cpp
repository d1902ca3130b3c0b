#include "ir/typing.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "ir/arrays.h"

namespace lanewise::ir {
namespace {

class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void require(bool holds, const char* fault) {
  if (!holds) throw Fault(fault);
}

void require_type(const Value* value, const Type& type, const char* role) {
  if (value->type == type) return;
  throw Fault(fmt::format("{} is {}, not {}", role, to_string(value->type), to_string(type)));
}

void require_alike(ValueSpan values, ValueSpan models, const char* role) {
  if (values.size() != models.size()) {
    throw Fault(fmt::format("expected {} of {}, found {}", models.size(), role, values.size()));
  }
  for (std::size_t k = 0; k < values.size(); ++k) require_type(values[k], models[k]->type, role);
}

void require_index(const Value* value) {
  if (value->type.is_scalar() && is_integer(value->dtype())) return;
  throw Fault(fmt::format("index is {}, not an integer", to_string(value->type)));
}

class Checker {
 public:
  Checker(const Op& op, const Module& module) : op_(op), in_(op.operands), module_(module) {}

  void check() const {
    require(!takes_combiner(op_.code) || is_combiner(op_.attributes.combiner), "bad combiner");
    require(op_.regions.empty() != (effect_of(op_.code) == Effect::Nested), "misplaced region");
    switch (rule_of(op_.code)) {
      case Rule::Unary:
      case Rule::IntegerUnary:
      case Rule::FloatUnary:
        return check_arithmetic(1);
      case Rule::Binary:
      case Rule::IntegerBinary:
      case Rule::FloatBinary:
      case Rule::Compare:
        return check_arithmetic(2);
      case Rule::FloatTernary:
        return check_arithmetic(3);
      case Rule::Power:
        takes_numbers(2);
        require(is_integer(in_[1]->dtype()), "the exponent is not an integer");
        require_type(in_[1], in_[0]->type.with_dtype(in_[1]->dtype()), "the exponent");
        return gives(in_[0]->type);
      case Rule::Select:
        takes_numbers(3);
        require_type(in_[0], in_[1]->type.with_dtype(DType::U1), "the condition");
        require_type(in_[2], in_[1]->type, "the second choice");
        return gives(in_[1]->type);
      case Rule::Bitcast:
        takes_numbers(1);
        require(bit_width(in_[0]->dtype()) == bit_width(result().dtype()), "widths differ");
        [[fallthrough]];
      case Rule::Cast:
        takes_numbers(1);
        return gives(in_[0]->type.with_dtype(result().dtype()));
      case Rule::Constant:
        throw Fault("a constant stands in a region");
      case Rule::Make:
      case Rule::Fill:
        require(result().is_aggregate(), "the result is not a vector or matrix");
        takes_numbers(op_.code == Opcode::Make ? result().shape().size() : 1);
        for (const Value* part : in_) require_type(part, result().with_shape({}), "a component");
        return;
      case Rule::Extract:
        takes_numbers(1);
        require(immediate_below(in_[0]->type.shape().size()), "no such component");
        return gives(in_[0]->type.with_shape({}));
      case Rule::Allocate:
        takes(0);
        return require(result().is_array() && result().array().is_static(), "not a static array");
      case Rule::ArrayProperty:
        takes(1);
        require(immediate_below(array().rank() + array().element.rank), "no such axis");
        return gives(DType::I64);
      case Rule::Load:
      case Rule::Store:
      case Rule::Atomic:
        return check_access();
      case Rule::Reduce:
        takes(2);
        require(array().rank() == 0 && array().element.rank == 0, "the target is not a scalar");
        if (array().dtype != DType::F64 || in_[1]->type != DType::F32) {
          require_type(in_[1], array().dtype, "the value");
        }
        return gives_nothing();
      case Rule::Alloc:
        takes(made_array().rank());
        require(immediate_below(2), "no such order");
        require(made_array().has_dense_elements(), "the elements are not dense");
        return check_sizes(in_);
      case Rule::View:
        takes(2 + (2 * made_array().rank()) + made_array().element.rank);
        require(array().dtype == made_array().dtype, "the array has another dtype");
        require(!is_local(in_[0]) && array().blocks.empty(), "this array has no views");
        return check_sizes(in_.subspan(1));
      case Rule::NoArray:
        takes(0);
        return void(made_array());
      case Rule::Address:
        takes_arrays(1, 1);
        return gives(DType::U64);
      case Rule::Overlaps:
        takes_arrays(2, 2);
        return gives(DType::U1);
      case Rule::Free:
        if (op_.code == Opcode::Free) takes_arrays(1, 1);
        require(!in_.empty(), "expected a mark");
        return gives_nothing();
      case Rule::HeapMark:
        takes(0);
        return gives(DType::U64);
      case Rule::Matmul:
      case Rule::Factor:
        return check_linear_algebra();
      case Rule::Read:
      case Rule::Write:
      case Rule::Update:
        return check_addressed();
      case Rule::Claim:
        takes(3);
        require(in_[0]->type.is_array(), "not an array");
        for (const Value* offset : in_.subspan(1)) require_type(offset, DType::I64, "an offset");
        return op_.results.empty() ? gives_nothing() : gives(DType::U1);
      case Rule::Guard:
        require(in_.size() % 3 == 1, "expected a condition and triples");
        check_predicate(in_[0], in_[0]->type.lanes());
        std::ranges::for_each(in_.subspan(1), require_index);
        return gives_nothing();
      case Rule::If:
      case Rule::For:
      case Rule::While:
      case Rule::Parallel:
      case Rule::Scope:
        return check_control();
      case Rule::Exit:
        takes(1);
        require_type(in_[0], Type::label(), "the target");
        return gives_nothing();
      case Rule::Call:
        return check_call();
      case Rule::Message:
        require(!in_.empty(), "expected a condition");
        check_predicate(in_[0], in_[0]->type.lanes());
        for (const Value* value : in_.subspan(1)) {
          require(value->type.is_scalar() && bit_width(value->dtype()) == 64, "not a 64-bit value");
        }
        return gives_nothing();
      case Rule::Random:
      case Rule::LaunchKey:
        takes(0);
        return gives(op_.code == Opcode::Random ? DType::U32 : DType::U64);
      case Rule::Thread:
        takes(0);
        require(immediate_below(4), "no such property");
        return gives(DType::I32);
      case Rule::Barrier:
        if (!in_.empty()) takes(1);
        for (const Value* mask : in_) require_type(mask, DType::U32, "the mask");
        return gives_nothing();
      case Rule::Shuffle:
        takes_numbers(3);
        require(immediate_below(4), "no such mode");
        require_type(in_[0], DType::U32, "the mask");
        require(in_[1]->type.is_scalar() && bit_width(in_[1]->dtype()) == 32, "not a 32-bit value");
        require_type(in_[2], DType::I32, "the lane");
        return gives(in_[1]->type);
      case Rule::Splat:
        takes_numbers(1);
        return require_type(in_[0], result().with_lanes(1), "the operand");
      case Rule::Iota:
        takes(0);
        return require(result().is_scalar() && is_integer(result().dtype()), "not an integer");
      case Rule::FoldLanes:
        takes_numbers(1);
        return gives(in_[0]->dtype());
    }
  }

 private:
  void takes(std::size_t count) const {
    if (in_.size() != count) throw Fault(fmt::format("expected {} operands", count));
  }

  void takes_numbers(std::size_t count) const {
    takes(count);
    for (const Value* operand : in_) require(operand->type.is_numeric(), "not a number");
  }

  /// Takes `count` operands, of which the first `arrays` are arrays.
  void takes_arrays(std::size_t count, std::size_t arrays) const {
    takes(count);
    for (const Value* operand : in_.first(arrays))
      require(operand->type.is_array(), "expected an array");
  }

  [[nodiscard]] const ArrayType& made_array() const {
    require(result().is_array(), "the result is not an array");
    const ArrayType& type = result().array();
    require(type.blocks.empty() && std::ranges::count(type.axes, 0, &Axis::origin) == type.rank(),
            "the result has blocks or an origin");
    return type;
  }

  static void check_sizes(ValueSpan sizes) {
    for (const Value* size : sizes) require_type(size, DType::I64, "a size");
  }

  void check_linear_algebra() const {
    const bool factors = rule_of(op_.code) == Rule::Factor;
    const std::size_t matrices = factors ? 2 : 3;
    takes_arrays(factors ? 2 : std::clamp<std::size_t>(in_.size(), 4, 5), matrices);
    const Type element(array().dtype, array().element);
    require(element.is_scalar() || element.shape() == Shape::vector(2), "bad element");
    for (const Value* matrix : in_.first(matrices)) {
      require(matrix->type.array().rank() == 2, "expected two axes");
      require(Type(matrix->dtype(), matrix->type.shape()) == element, "elements differ");
    }
    for (const Value* scale : in_.subspan(matrices)) require_type(scale, element, "a scale");
    if (op_.code == Opcode::Matmul) return gives_nothing();
    require(is_float(element.dtype()) && !is_half(element.dtype()), "expected f32 or f64");
    gives(DType::U1);
  }

  [[nodiscard]] const Type& result() const {
    require(op_.results.size() == 1, "expected one result");
    return op_.result()->type;
  }

  void gives(const Type& type) const {
    if (result() != type) require_type(op_.result(), type, "the result");
  }

  void gives_nothing() const { require(op_.results.empty(), "expected no result"); }

  [[nodiscard]] const ArrayType& array() const {
    require(!in_.empty() && in_[0]->type.is_array(), "expected an array");
    return in_[0]->type.array();
  }

  [[nodiscard]] bool immediate_below(std::int64_t limit) const {
    return op_.attributes.immediate >= 0 && op_.attributes.immediate < limit;
  }

  static void check_predicate(const Value* value, int lanes) {
    require_type(value, {DType::U1, {}, lanes}, "the condition");
  }

  void check_arithmetic(std::size_t arity) const {
    takes_numbers(arity);
    for (const Value* other : in_) {
      if (other->type == in_[0]->type) continue;
      throw Fault(
          fmt::format("operands are {} and {}", to_string(in_[0]->type), to_string(other->type)));
    }
    const Rule rule = rule_of(op_.code);
    if (is_float(in_[0]->dtype())) {
      require(rule != Rule::IntegerUnary && rule != Rule::IntegerBinary, "expected integers");
    } else {
      require(rule < Rule::FloatUnary || rule > Rule::FloatTernary, "expected floats");
    }
    gives(elementwise_type(op_.code, in_));
  }

  void check_access() const {
    const ArrayType& type = array();
    const auto count = std::ssize(in_) - (rule_of(op_.code) == Rule::Load ? 1 : 2);
    require(count == type.rank() || count == type.rank() + type.element.rank,
            "wrong number of subscripts");
    const Access access(op_);
    std::ranges::for_each(access.subscripts(), require_index);
    const Type element(type.dtype, access.path.empty() ? type.element : Shape{});
    require(!synchronizes(op_.code) || element.is_scalar(), "the target is not a scalar");
    const bool is_pair = op_.code == Opcode::Cas;
    require(!is_pair || is_integer(type.dtype), "expected integers");
    if (access.value != nullptr) {
      require_type(access.value, is_pair ? element.with_shape(Shape::vector(2)) : element,
                   "the value");
    }
    return op_.code == Opcode::Store ? gives_nothing() : gives(element);
  }

  void check_addressed() const {
    const bool swaps = op_.code == Opcode::Swap;
    takes(swaps ? std::clamp<std::size_t>(in_.size(), 3, 5) : op_.code == Opcode::Read ? 3 : 4);
    const Type& type = in_.size() == 3 ? result() : in_[3]->type;
    if (in_.size() == 5) require_type(in_[4], type, "the expected value");
    require(type.is_numeric() && type.dtype() == array().dtype, "the array has another dtype");
    const Value* offset = in_[1];
    require(offset->type.is_scalar() &&
                (offset->dtype() == DType::I32 || offset->dtype() == DType::I64),
            "the offset is not i32 or i64");
    require(offset->type.lanes() == 1 || offset->type.lanes() == type.lanes(), "lanes differ");
    check_predicate(in_[2], type.lanes());
    if (op_.code == Opcode::Write) gives_nothing();
    const bool is_blind = op_.attributes.alone && op_.results.empty();
    if (rule_of(op_.code) == Rule::Update && !is_blind) gives(type.with_shape({}));
  }

  void check_bounds(const Value* index, ValueSpan bounds) const {
    require_index(index);
    require(index->type.lanes() == 1, "the index has lanes");
    for (const Value* bound : bounds) require_type(bound, index->type, "a bound");
  }

  void check_carried(ValueSpan initial, ValueSpan arguments, const Region& body) const {
    require_alike(arguments, initial, "a carried argument");
    require_alike(body.yields, initial, "a yielded value");
    require_alike(op_.results, initial, "a result");
  }

  void check_control() const {
    require(op_.regions.size() == (op_.code == Opcode::If || op_.code == Opcode::While ? 2 : 1),
            "wrong number of regions");
    for (const Value* result : op_.results) require(!result->type.is_label(), "not a number");
    const Region& first = *op_.regions.front();
    const Region& last = *op_.regions.back();
    const ValueSpan arguments = first.arguments;
    if (op_.code == Opcode::If) {
      takes(1);
      check_predicate(in_[0], 1);
      require(arguments.empty() && last.arguments.empty(), "a branch has arguments");
      for (const Region* arm : op_.regions)
        require_alike(arm->yields, op_.results, "a yielded value");
    } else if (op_.code == Opcode::For) {
      require(in_.size() >= 2 && !arguments.empty(), "expected an index and its bounds");
      check_bounds(arguments[0], in_.first(2));
      check_carried(in_.subspan(2), arguments.subspan(1), first);
    } else if (op_.code == Opcode::While) {
      require(first.yields.size() == 1, "expected one condition");
      check_predicate(first.yields[0], 1);
      require_alike(arguments, in_, "a carried argument");
      check_carried(in_, last.arguments, last);
    } else if (op_.code == Opcode::Parallel) {
      require(!arguments.empty() && in_.size() == 2 * arguments.size(), "expected a box");
      for (const Value* index : arguments) check_bounds(index, in_);
      check_carried({}, {}, first);
    } else {
      require(arguments.size() == 1 && arguments[0]->type.is_label(), "expected a label");
      check_carried(in_, {}, first);
    }
  }

  void check_call() const {
    require(immediate_below(std::ssize(module_.functions)), "no such function");
    const Function& callee = module_[op_.attributes.immediate];
    require(callee.task.has_value() == (op_.code == Opcode::Launch), "only tasks are launched");
    require_alike(in_, callee.parameters(), "an argument");
    require_alike(op_.results, callee.body().yields, "a result");
  }

  const Op& op_;
  ValueSpan in_;
  const Module& module_;
};

}  // namespace

std::optional<std::string> typing_fault(const Op& op, const Module& module) {
  try {
    Checker(op, module).check();
  } catch (const Fault& fault) {
    return fault.what();
  }
  return std::nullopt;
}

}  // namespace lanewise::ir
