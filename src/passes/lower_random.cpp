#include "passes/lower_random.h"

#include <utility>

#include "ir/call_graph.h"
#include "ir/random.h"
#include "ir/rewriter.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using Stream = RandomStream<Expr>;

Expr low_half(Expr x) { return x.cast(DType::U32); }
Expr high_half(Expr x) { return low_half(x >> 32); }

Stream root_stream(Builder& b) {
  const Expr key(b, b.value(Opcode::LaunchKey, {}, DType::U64));
  return {low_half(key), high_half(key)};
}

class RandomLowering : public Rewriter {
 public:
  RandomLowering(const Function& source, Builder& builder, const std::vector<bool>& draws,
                 bool is_entry)
      : Rewriter(source, builder),
        draws_(draws),
        root_(root_stream(b)),
        loop_count_(b.slot(DType::U32)),
        state_(is_entry ? hold(root_) : receive()) {}

 private:
  struct State {
    Value* counter;  ///< A slot.
    Expr key;
  };

  State hold(const Stream& stream) {
    Value* counter = b.slot(DType::U32, "random");
    b.store(counter, {}, stream.counter);
    return {counter, stream.key};
  }

  State receive() {
    Value* counter = b.add_argument(&b.current_region(), loop_count_->type, "random");
    return {counter, {b, b.add_argument(&b.current_region(), DType::U32, "key")}};
  }

  void rewrite(const Op& op) override {
    if (op.code == Opcode::Call && draws_[op.attributes.immediate])
      return void(copy(op, concat({state_.counter, state_.key}, map(op.operands))));
    if (op.code == Opcode::Parallel) return fork_iterations(op);
    if (op.code != Opcode::Random) return Rewriter::rewrite(op);
    Stream stream{Expr(b, b.load(state_.counter)), state_.key};
    replace(op.result(), stream.next());
    b.store(state_.counter, {}, stream.counter);
  }

  void fork_iterations(const Op& loop) {
    const Expr ordinal = Expr(b, b.load(loop_count_)) + 1;
    b.store(loop_count_, {}, ordinal);
    const Region& old = *loop.regions[0];
    Region* body = b.region(types_of(old.arguments), [&](ValueSpan indices) {
      replace(old.arguments, indices);
      Stream stream = root_.fork(ordinal);
      for (Value* index : indices) {
        stream = stream.fork(low_half({b, index}));
        if (bit_width(index->dtype()) == 64) stream = stream.fork(high_half({b, index}));
      }
      const State serial = std::exchange(state_, hold(stream));
      splice(old);
      state_ = serial;
      return Values{};
    });
    b.parallel(map(loop.operands), body, loop.attributes);
  }

  const std::vector<bool>& draws_;
  Stream root_;
  Value* loop_count_;
  State state_;
};

}  // namespace

void lower_random(Module& module) {
  const CallGraph graph(module);
  const std::vector<bool> draws =
      graph.reaching([](const Op& op) { return op.code == Opcode::Random; });
  for (const std::int64_t number : graph.bottom_up) {
    if (draws[number]) rewrite_with<RandomLowering>(module[number], draws, number == 0);
  }
}

}  // namespace lanewise::passes
