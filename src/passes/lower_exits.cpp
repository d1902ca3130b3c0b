#include "passes/lower_exits.h"

#include <algorithm>
#include <unordered_map>

#include "ir/rewriter.h"

namespace lanewise::passes {
namespace {

using namespace ir;

class ExitLowering : public Rewriter {
 public:
  ExitLowering(const Function& source, Builder& builder) : Rewriter(source, builder) {
    walk(source.body(), [&](const Op& op) {
      if (op.code == Opcode::Exit) note_exit(op);
    });
  }

  Values splice(const Region& region) override { return splice_from(region, 0); }

 private:
  void note_exit(const Op& exit) {
    Value* label = exit.operands[0];
    for (const Op* op = &exit; op != label->region->parent; op = op->parent->parent) {
      Values& labels = escapes_[op];
      if (std::ranges::count(labels, label) != 0) break;
      labels.push_back(label);
    }
  }

  /// Whether `op` ended without leaving for an outer scope. A label maps to its flag's slot.
  Expr carried_on(const Op& op) {
    Expr has_left(b, b.boolean(false));
    for (const Value* label : escapes_.at(&op)) has_left = has_left | b.load(map(label));
    return ~has_left;
  }

  /// Changes nothing where `carried_on` holds, but spares later passes from proving so.
  void clear_flags(const Op& op) {
    for (const Value* label : escapes_.at(&op)) b.store(map(label), {}, b.boolean(false));
  }

  /// Builds `rest` to run if `op` did not leave. Otherwise its values are zeros that nobody uses.
  Values if_carried_on(const Op& op, const std::function<Values()>& rest) {
    Value* condition = carried_on(op);
    Region* then = b.region([&] { b.yield(rest()); });
    Region* otherwise = b.region([&] { b.yield(b.zeros_like(then->yields)); });
    return b.if_(condition, then, otherwise)->results;
  }

  Values splice_from(const Region& region, std::size_t first) {
    for (std::size_t k = first; k < region.ops.size(); ++k) {
      const Op& op = *region.ops[k];
      visit(op);
      if (!escapes_.contains(&op) || k + 1 == region.ops.size()) continue;
      return if_carried_on(op, [&] {
        clear_flags(op);
        return splice_from(region, k + 1);
      });
    }
    return map(region.yields);
  }

  void rewrite(const Op& op) override {
    if (op.code == Opcode::Scope) {
      replace(op.regions[0]->arguments[0], b.slot(DType::U1));
      splice(*op.regions[0]);
    } else if (op.code == Opcode::Exit) {
      b.store(map(op.operands[0]), {}, b.boolean(true));
    } else if (op.code == Opcode::For && escapes_.contains(&op)) {
      rewrite_for(op);
    } else if (op.code == Opcode::While && escapes_.contains(&op)) {
      rewrite_while(op);
    } else {
      copy(op);
    }
  }

  void rewrite_for(const Op& op) {
    const Region& old = *op.regions[0];
    const std::vector<Type> types = types_of(old.arguments);
    Region* test = b.region(types, [&](ValueSpan carried) {
      const Expr has_more = Expr(b, carried[0]) < map(op.operands[1]);
      return Values{has_more & carried_on(op)};
    });
    Region* body = b.region(types, [&](ValueSpan carried) {
      replace(old.arguments, carried);
      clear_flags(op);
      const Values next = splice(old);
      return concat({Expr(b, carried[0]) + 1}, next);
    });
    const Values initial = concat({map(op.operands[0])}, map(ValueSpan(op.operands).subspan(2)));
    replace(op.results, ValueSpan(b.while_(initial, test, body)->results).subspan(1));
  }

  void rewrite_while(const Op& op) {
    const std::vector<Type> types = types_of(op.operands);
    Region* test = b.region(types, [&](ValueSpan carried) {
      replace(op.regions[0]->arguments, carried);
      return if_carried_on(op, [&] {
        const Expr holds(b, splice(*op.regions[0])[0]);
        return Values{holds & carried_on(op)};
      });
    });
    Region* body = b.region(types, [&](ValueSpan carried) {
      replace(op.regions[1]->arguments, carried);
      clear_flags(op);
      return splice(*op.regions[1]);
    });
    replace(op.results, b.while_(map(op.operands), test, body)->results);
  }

  /// The labels of outer scopes for which an op may leave.
  std::unordered_map<const Op*, Values> escapes_;
};

}  // namespace

void lower_exits(Function& function) {
  if (contains(function.body(), Opcode::Scope)) rewrite_with<ExitLowering>(function);
}

}  // namespace lanewise::passes
