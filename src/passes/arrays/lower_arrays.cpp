#include "passes/arrays/lower_arrays.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/arrays.h"
#include "ir/channels.h"
#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/hoist_invariants.h"
#include "passes/simplify/simplify.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// More scalars than any machine has room for, yet few enough for their bytes to fit an i64.
constexpr std::int64_t kTooMany = std::int64_t{1} << 59;

Type address_type(DType dtype) { return Type(ArrayType{dtype}); }

bool needs_lowering(const Op& op) {
  const Rule rule = rule_of(op.code);
  return carries_arrays(op) || (rule >= Rule::Alloc && rule <= Rule::Overlaps);
}

class ArrayLowering : public Rewriter {
 public:
  ArrayLowering(const Function& source, Builder& builder, const Context& context)
      : Rewriter(source, builder), context_(context) {}

 private:
  void rewrite(const Op& op) override {
    if (carries_arrays(op)) return rewrite_control(op);
    const Values in = map(op.operands);
    const auto axis = static_cast<int>(op.attributes.immediate);
    switch (op.code) {
      case Opcode::Alloc:
        return replace(op.result(), flat_alloc(op, in));
      case Opcode::View:
        return replace(op.result(), direct_view(in, op.result()->type));
      case Opcode::NoArray:
        return replace(op.result(), no_array(op.result()->type));
      case Opcode::Extent:
        return replace(op.result(), b.extent(in[0], axis));
      case Opcode::Stride:
        return replace(op.result(), b.stride(in[0], axis));
      case Opcode::Overlaps:
        return replace(op.result(), overlap(in[0], in[1]));
      default:
        copy(op, in);
    }
  }

  Value* size(std::int64_t value) { return b.integer(DType::I64, value); }

  Value* flat_alloc(const Op& op, const Values& extents) {
    const Type& type = op.result()->type;
    const std::size_t rank = extents.size();
    Values strides(rank);
    Expr count(b, size(type.shape().size()));
    Expr estimate = count.cast(DType::F64);
    for (std::size_t k = 0; k < rank; ++k) {
      const std::size_t axis = Order(op.attributes.immediate) == Order::C ? rank - 1 - k : k;
      strides[axis] = std::exchange(count, count * extents[axis]);
      estimate = estimate * b.cast(extents[axis], DType::F64);
    }
    for (const std::int64_t stride : type.array().component_strides)
      strides.push_back(size(stride));
    count = select(estimate < static_cast<double>(kTooMany), count, kTooMany);
    const Type flat(ArrayType{type.dtype(), {}, {Axis{.stride = 1}}});
    Value* memory = b.value(Opcode::Alloc, {count}, flat);
    return b.value(Opcode::View, concat(concat({memory, size(0)}, extents), strides), type);
  }

  Value* direct_view(Values operands, const Type& type) {
    if (const Op* inner = operands[0]->defined_by(Opcode::View)) {
      operands[0] = inner->operands[0];
      operands[1] = Expr(b, inner->operands[1]) + operands[1];
    }
    return b.value(Opcode::View, std::move(operands), type);
  }

  Value* no_array(const Type& type) {
    Values parts(part_types(type).size(), size(0));
    parts[0] = b.zero(address_type(type.dtype()));
    ValueSpan rest = parts;
    return assemble(type, rest);
  }

  // ---- Overlap

  /// The lowest address of an array, and the one past its highest. They are equal if it is empty.
  std::pair<Expr, Expr> bytes_of(Value* array) {
    Expr low(b, size(0));
    Expr high = low.like(1);
    Expr is_empty(b, b.boolean(false));
    for (int k = 0; k < array->type.array().rank() + array->type.shape().rank; ++k) {
      const Expr extent(b, b.extent(array, k));
      const Expr last = extent - 1;
      const Expr reach = last * b.stride(array, k);
      low = low + min(reach, 0);
      high = high + max(reach, 0);
      is_empty = is_empty | equal(extent, 0);
    }
    const Expr start(b, address(b, array));
    const auto place = [&](Expr offset) {
      return select(is_empty, 0, start + (offset * byte_size(array->dtype())).cast(DType::U64));
    };
    return {place(low), place(high)};
  }

  [[nodiscard]] bool are_apart(const Value* first, const Value* second) const {
    const auto is_new = [](const Value* root) {
      return is_local(root) || root->defined_by(Opcode::Alloc) != nullptr;
    };
    const auto is_known = [&](const Value* root) { return is_new(root) || is_parameter(root); };
    return first != second && is_known(first) && is_known(second) &&
           (is_new(first) || is_new(second) || !(context_.overlapping || context_.is_callee));
  }

  Value* overlap(Value* first, Value* second) {
    if (are_apart(root_of(first), root_of(second))) return b.boolean(false);
    const auto [low, high] = bytes_of(first);
    const auto [other_low, other_high] = bytes_of(second);
    const Expr starts_before_end = low < other_high;
    return starts_before_end & (other_low < high);
  }

  // ---- Carrying

  /// The extents, then the strides, as a view lists them.
  static std::vector<std::int64_t> stated_sizes(const ArrayType& type) {
    std::vector<std::int64_t> sizes;
    for (const Axis& axis : type.axes) sizes.push_back(axis.extent);
    for (int k = 0; k < type.rank() + type.element.rank; ++k) sizes.push_back(type.axis(k).stride);
    return sizes;
  }

  static std::vector<Type> part_types(const Type& type) {
    if (!type.is_array()) return {type};
    std::vector<Type> types(1 + std::ranges::count(stated_sizes(type.array()), kDynamic),
                            DType::I64);
    types[0] = address_type(type.dtype());
    return types;
  }

  static std::vector<Type> part_types(ValueSpan values) {
    std::vector<Type> types;
    for (const Value* value : values)
      std::ranges::copy(part_types(value->type), std::back_inserter(types));
    return types;
  }

  Values take_apart(const Values& values) {
    Values parts;
    for (Value* value : values) {
      parts.push_back(value);
      if (!value->type.is_array()) continue;
      parts.back() = direct_view({value, size(0)}, address_type(value->dtype()));
      const int rank = value->type.array().rank();
      for (int k = 0; const std::int64_t stated : stated_sizes(value->type.array())) {
        if (stated == kDynamic)
          parts.push_back(k < rank ? b.extent(value, k) : b.stride(value, k - rank));
        ++k;
      }
    }
    return parts;
  }

  /// Uses up the first of `parts`.
  Value* assemble(const Type& type, ValueSpan& parts) {
    const auto next = [&] { return std::exchange(parts, parts.subspan(1)).front(); };
    if (!type.is_array()) return next();
    Values operands{next(), size(0)};
    for (const std::int64_t stated : stated_sizes(type.array()))
      operands.push_back(stated == kDynamic ? next() : size(stated));
    return b.value(Opcode::View, operands, type);
  }

  void assemble(ValueSpan old, ValueSpan parts) {
    for (const Value* value : old) replace(value, assemble(value->type, parts));
  }

  void rewrite_control(const Op& op) {
    const Values operands = take_apart(map(op.operands));
    std::vector<Region*> regions;
    for (const Region* old : op.regions) {
      regions.push_back(b.region(part_types(old->arguments), [&](ValueSpan parts) {
        assemble(old->arguments, parts);
        return take_apart(splice(*old));
      }));
    }
    assemble(op.results,
             b.create(op.code, operands, part_types(op.results), op.attributes, regions)->results);
  }

  const Context& context_;
};

}  // namespace

void lower_arrays(Module& module, Context& context) {
  for (const auto& function : module.functions) {
    if (!any_op(function->body(), needs_lowering)) continue;
    context.carries_arrays = context.carries_arrays || any_op(function->body(), carries_arrays);
    Context own = context;
    own.is_callee = function != module.functions.front();
    rewrite_with<ArrayLowering>(*function, own);
    simplify(*function, own);
    hoist_invariants(*function, own);
  }
}

}  // namespace lanewise::passes
