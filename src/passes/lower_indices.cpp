#include "passes/lower_indices.h"

#include <algorithm>
#include <optional>

#include "ir/arrays.h"
#include "ir/rewriter.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// Lanes would need more registers than there are to transpose more components at once.
constexpr int kMaxPiece = 16;

/// `scale * index + shift`, which cannot wrap, for the index of a parallel loop.
struct Scaled {
  const Value* index;
  std::int64_t scale = 1;
  std::int64_t shift = 0;
};

std::optional<Scaled> as_scaled(const Value* value) {
  const auto is_small = [](std::optional<std::int64_t> n, int bits) {
    return n && *n > -(1 << bits) && *n < (1 << bits);
  };
  const Op* op = value->def;
  if (op == nullptr) {
    const Op* loop = value->region->parent;
    if (loop == nullptr || loop->code != Opcode::Parallel || bit_width(value->dtype()) < 32 ||
        value != value->region->arguments.back()) {
      return std::nullopt;
    }
    const auto is_near = [&](const Value* bound) { return is_small(bound->constant_int(), 24); };
    if (!std::ranges::all_of(ValueSpan(loop->operands).last(2), is_near)) return std::nullopt;
    return Scaled{value};
  }
  if (op->code != Opcode::Add && op->code != Opcode::Mul) return std::nullopt;
  const std::int64_t number = op->operands[1]->constant_int().value_or(kHugeSpan);
  std::optional<Scaled> form = is_small(number, 24) ? as_scaled(op->operands[0]) : std::nullopt;
  if (!form) return std::nullopt;
  if (op->code == Opcode::Mul) form = {form->index, form->scale * number, form->shift * number};
  if (op->code == Opcode::Add) form->shift += number;
  return is_small(form->scale, 6) && is_small(form->shift, 24) ? form : std::nullopt;
}

class IndexLowering : public Rewriter {
 public:
  IndexLowering(const Function& source, Builder& builder, const Context& context)
      : Rewriter(source, builder), context_(context), uses_(count_uses(source)) {}

 private:
  struct Address {
    Value* array;
    Expr offset;
    Expr is_valid;
  };

  [[nodiscard]] DType offset_type(const Access& access) const {
    if (!is_parameter(access.array) && !is_local(access.array)) return DType::I64;
    // Narrowing an index that needs no guard would only add conversions.
    const auto is_wide = [](const Value* v) { return v->dtype() == DType::I64 && !v->constant(); };
    if (b.bounds == Bounds::Unchecked && std::ranges::any_of(access.indices, is_wide))
      return DType::I64;
    const ArrayType& type = access.array->type.array();
    const auto is_huge = [](const Axis& axis) {
      return axis.extent >= kHugeSpan || std::max(axis.origin, -axis.origin) >= kHugeSpan;
    };
    const bool spans_far = type.is_static() ? scalar_count(type) >= kHugeSpan : context_.huge;
    return spans_far || std::ranges::any_of(type.axes, is_huge) ? DType::I64 : DType::I32;
  }

  Expr stride(const Address& address, int position) {
    return Expr(b, b.stride(address.array, position)).cast(address.offset->dtype());
  }

  /// The blocks that lie before an index, which is `steps` from the origin.
  Expr blocks_before(const Value* subscript, Expr steps, std::int64_t origin, std::int64_t length) {
    const std::optional<Scaled> form =
        b.bounds == Bounds::Clamp ? std::nullopt : as_scaled(subscript);
    if (!form || form->scale % length != 0) {
      const Expr natural = steps.cast(unsigned_of(steps->dtype()));
      return natural.apply(Opcode::TruncDiv, length).cast(steps->dtype());
    }
    const Expr rest = steps.like(form->shift - origin).apply(Opcode::FloorDiv, length);
    return (expr(form->index).cast(steps->dtype()) * (form->scale / length)) + rest;
  }

  void skip_gaps(Address& address, const Value* subscript, Expr steps, int position) {
    const ArrayType& type = address.array->type.array();
    for (const Blocking& block : type.blocks) {
      if (block.axis != position) continue;
      const Expr passed = blocks_before(subscript, steps, type.axis(position).origin, block.length);
      address.offset = address.offset + (passed * block.gap);
    }
  }

  /// Moves `address` along the axes from `first`, and guards the move.
  void advance(Address& address, ValueSpan subscripts, int first, bool is_path) {
    Values report{nullptr};
    Expr is_inside(b, b.boolean(true));
    for (int position = first; const Value* subscript : subscripts) {
      const bool fits_i32 = bit_width(subscript->dtype()) < 32 || subscript->dtype() == DType::I32;
      Expr index = expr(subscript).cast(fits_i32 ? address.offset->dtype() : DType::I64);
      const Expr origin = index.like(address.array->type.array().axis(position).origin);
      const Expr extent = Expr(b, b.extent(address.array, position)).cast(index->dtype());
      if (b.bounds == Bounds::Clamp) index = max(min(index, origin + extent - 1), origin);
      const Expr distance = index - origin;
      const DType natural = unsigned_of(index->dtype());
      is_inside = is_inside & (distance.cast(natural) < extent.cast(natural));
      const Expr steps = distance.cast(address.offset->dtype());
      address.offset = address.offset + (steps * stride(address, position));
      skip_gaps(address, subscript, steps, position++);
      report.insert(report.end(), {index, origin, extent});
    }
    if (subscripts.empty() || b.bounds == Bounds::Unchecked) return;
    report[0] = is_inside;
    const Bounds policy = b.bounds == Bounds::Raise ? Bounds::Raise : Bounds::Guard;
    b.create(Opcode::Guard, report, {}, {.immediate = is_path ? 1 : 0, .bounds = policy});
    address.is_valid = address.is_valid & is_inside;
  }

  /// Returns the value read, or null if there is none.
  Value* transfer(const Op& op, const Address& at, const Type& type, Value* value) {
    const Op* view = at.array->defined_by(Opcode::View);
    if (view != nullptr)
      return transfer(op, {view->operands[0], at.offset, at.is_valid}, type, value);
    if (op.code == Opcode::Load) return b.read(at.array, at.offset, type, at.is_valid);
    if (op.code == Opcode::Atomic) {
      const bool alone = op.attributes.alone;
      Op* update = b.create(Opcode::Update, {at.array, at.offset, at.is_valid, value}, {},
                            {.combiner = op.attributes.combiner, .alone = alone});
      return alone && uses_[op.result()->id] == 0 ? nullptr
                                                  : b.function().add_result(*update, type);
    }
    if (synchronizes(op.code)) {
      Values operands{at.array, at.offset, at.is_valid};
      if (op.code == Opcode::Exchange) operands.push_back(value);
      if (op.code == Opcode::Cas) {
        operands.insert(operands.end(), {b.extract(value, 1), b.extract(value, 0)});
      }
      return b.value(Opcode::Swap, operands, type);
    }
    b.write(at.array, at.offset, value, at.is_valid);
    return nullptr;
  }

  Value* transfer_components(const Op& op, const Address& element, Value* value) {
    const ArrayType& type = element.array->type.array();
    Values components;
    for (int k = 0; k < type.element.size(); ++k) {
      Address at = element;
      for (int axis = 0; axis < type.element.rank; ++axis) {
        at.offset = at.offset + (stride(at, type.rank() + axis) * type.element.coordinate(k, axis));
      }
      components.push_back(
          transfer(op, at, type.dtype, value != nullptr ? b.extract(value, k) : nullptr));
    }
    return op.code == Opcode::Load ? b.make(type.element, components) : nullptr;
  }

  Value* transfer_pieces(const Op& op, const Address& element, Value* value) {
    const ArrayType& type = element.array->type.array();
    Values components = value != nullptr ? b.components(value) : Values{};
    for (int first = 0; first < type.element.size(); first += kMaxPiece) {
      const Shape shape = Shape::vector(std::min(kMaxPiece, type.element.size() - first));
      Address at = element;
      at.offset = at.offset + first;
      if (value == nullptr) {
        Value* piece = transfer(op, at, {type.dtype, shape}, nullptr);
        components = concat(std::move(components), b.components(piece));
      } else {
        const auto begin = components.begin() + first;
        transfer(op, at, {type.dtype, shape}, b.make(shape, {begin, begin + shape.size()}));
      }
    }
    return value == nullptr ? b.make(type.element, components) : nullptr;
  }

  void rewrite(const Op& op) override {
    if (!is_access(op.code)) return Rewriter::rewrite(op);
    const Access access(op);
    const ArrayType& array = access.array->type.array();
    Address address{map(access.array), {b, b.zero(offset_type(access))}, {b, b.boolean(true)}};
    if (const Op* view = address.array->defined_by(Opcode::View))
      address.offset = {b, view->operands[1]};
    advance(address, access.indices, 0, false);
    advance(address, access.path, array.rank(), true);
    Value* value = access.value != nullptr ? map(access.value) : nullptr;
    const Type type = (op.results.empty() ? value : op.result())->type;
    Value* result = nullptr;
    if (type.is_scalar() || (array.has_dense_elements() && array.element.size() <= kMaxPiece)) {
      result = transfer(op, address, type, value);
    } else if (array.has_dense_elements()) {
      result = transfer_pieces(op, address, value);
    } else {
      result = transfer_components(op, address, value);
    }
    if (result != nullptr) replace(op.result(), result);
  }

  const Context& context_;
  std::vector<int> uses_;
};

}  // namespace

void lower_indices(Function& function, const Context& context) {
  rewrite_with<IndexLowering>(function, context);
}

}  // namespace lanewise::passes
