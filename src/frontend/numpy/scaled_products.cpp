#include "frontend/numpy/scaled_products.h"

#include <algorithm>
#include <optional>

#include "frontend/numpy/footprint.h"
#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"
#include "ir/arrays.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::Opcode;

struct Term {
  const View* array;
  ir::Value* scale = nullptr;
  bool is_negated = false;
};

/// Whether it is a whole array that nothing can read but the recipe that has it.
bool is_temporary(const State& state, const View& view) {
  return view.is_whole() && view.storage->home == state.here() && view.storage->holders == 0 &&
         view.storage.use_count() == 1;
}

bool applies(const Recipe& recipe, const char* spelling) {
  return recipe.function.is_valid() && recipe.function.equal(nb::str(spelling));
}

/// Takes an operand apart into at most two matrices, each with at most one scale.
class Terms {
 public:
  Terms(const State& state, const View& target) : state_(state), element_(target.element()) {}

  std::vector<Term> terms;

  bool add(const Operand& operand, Term outer = {}) {
    if (operand.scalar != nullptr || operand.moves != Ints(2, 1) || operand.type != element_ ||
        operand.array.element() != element_) {
      return false;
    }
    const Recipe* recipe = operand.array.storage->recipe.get();
    if (recipe == nullptr) {
      terms.push_back({&operand.array, outer.scale, outer.is_negated});
      return terms.size() <= 2;
    }
    if (!is_temporary(state_, operand.array) || recipe->kind != Recipe::Kind::Map) return false;
    const std::vector<Operand>& in = recipe->operands;
    if (!recipe->function.is_valid()) return add(in[0], outer);
    if (outer.scale != nullptr) return false;
    if (applies(*recipe, "mul")) {
      const std::size_t number = in[0].scalar != nullptr ? 0 : 1;
      outer.scale = in[number].scalar;
      return outer.scale != nullptr && add(in[1 - number], outer);
    }
    const bool subtracts = applies(*recipe, "sub");
    return (subtracts || applies(*recipe, "add")) && add(in[0], outer) &&
           add(in[1], {.is_negated = outer.is_negated != subtracts});
  }

 private:
  const State& state_;
  ir::Type element_;
};

/// The `matmul` that filled an array, if it would give the same now, even while it writes `target`.
const ir::Op* find_product(const State& state, const View& result, const View& target) {
  Footprint later;
  later.writes.insert(root_of(target.storage->memory));
  for (const ir::Op* op : latest_ops(*state.here())) {
    if (op->code == Opcode::Matmul && op->operands[0] == result.storage->memory) {
      const std::optional<ir::Scalar> alpha = op->operands[3]->constant();
      const bool is_plain = op->operands.size() == 4 && alpha && alpha->as_float() == 1;
      return is_plain && Footprint(*op).commutes_with(later, state.function) ? op : nullptr;
    }
    later.add(*op);
  }
  return nullptr;
}

/// On a GPU, the host would have to wait for a scale that the function has computed.
bool is_at_hand(const State& state, const ir::Value* scale) {
  if (!state.runs_on_gpu || scale == nullptr || scale->constant()) return true;
  const ir::Op* cast = scale->defined_by(Opcode::Cast);
  const ir::Value* source = cast != nullptr ? cast->operands[0] : scale;
  return source->def == nullptr && source->region == &state.function.body();
}

ir::Value* scale_of(ir::Builder& b, const Term& term) {
  ir::Value* scale = term.scale != nullptr ? term.scale : b.real(term.array->element(), 1);
  return term.is_negated ? b.apply(Opcode::Neg, {scale}) : scale;
}

}  // namespace

bool fold_into_product(State& state, const View& target, const Operand& source) {
  const ir::Type element = target.element();
  if ((element != ir::DType::F32 && element != ir::DType::F64) || target.rank() != 2 ||
      target.storage->recipe || !state.settings.fuses || state.settings.arguments_overlap) {
    return false;
  }
  Terms sum(state, target);
  if (!sum.add(source)) return false;
  std::vector<Term>& terms = sum.terms;
  if (*terms.front().array == target) std::ranges::reverse(terms);
  const bool accumulates = terms.size() == 2;
  const auto has_scale_at_hand = [&](const Term& term) { return is_at_hand(state, term.scale); };
  if ((accumulates && *terms[1].array != target) || !is_temporary(state, *terms[0].array) ||
      !std::ranges::all_of(terms, has_scale_at_hand)) {
    return false;
  }
  // Differentiation takes a product with no scale to be the only write of a local array.
  const ir::Value* root = root_of(target.storage->memory);
  const bool is_scaled = terms[0].scale != nullptr && !terms[0].scale->constant();
  if (!accumulates && !is_scaled && root->def != nullptr) return false;
  const ir::Op* product = find_product(state, *terms[0].array, target);
  if (product == nullptr) return false;
  prepare_write(state, target);
  ir::Value* result = to_ir_array(state, target);
  ir::Builder& b = state.builder();
  ir::Value* alpha = scale_of(b, terms[0]);
  ir::matmul(b, result, product->operands[1], product->operands[2], alpha,
             accumulates ? scale_of(b, terms[1]) : nullptr);
  state.remark("the product goes straight to its target, with any scales folded in");
  return true;
}

}  // namespace lanewise::frontend::numpy
