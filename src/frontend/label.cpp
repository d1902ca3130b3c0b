#include "frontend/label.h"

namespace lanewise::frontend {
namespace {

void move_ops(ir::Region& from, ir::Region& to) {
  for (ir::Op* op : from.ops) {
    op->parent = &to;
    for (ir::Value* result : op->results) result->region = &to;
    to.ops.push_back(op);
  }
  from.ops = {};
}

}  // namespace

Flow Label::enclose(const std::function<Flow()>& body, const std::function<void()>& before_scope) {
  Frame& frame = *context_.frame;
  const std::size_t outer_lifetimes = frame.lifetimes.size();
  frame.begin_lifetime();
  region_ = frame.builder.new_region();
  Flow flow = Flow::Continues;
  {
    const ir::Builder::Inside inside(frame.builder, region_);
    flow = body();
  }
  const bool is_trivial = jumps_ == 1 && region_->ops.back() == last_jump_;
  if (is_trivial) region_->ops.pop_back();
  if (jumps_ == 0 || is_trivial) {
    move_ops(*region_, frame.builder.current_region());
  } else {
    frame.lifetimes.resize(outer_lifetimes);
    if (before_scope) before_scope();
    context_.builder().scope(region_);
  }
  return jumps_ == 0 ? flow : Flow::Continues;
}

ir::Op* Label::jump() {
  ir::Builder& builder = context_.builder();
  if (jumps_++ == 0) builder.add_argument(region_, ir::Type::label());
  return last_jump_ = builder.create(ir::Opcode::Exit, {region_->arguments.front()});
}

}  // namespace lanewise::frontend
