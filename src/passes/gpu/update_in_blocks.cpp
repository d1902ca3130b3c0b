#include "passes/gpu/update_in_blocks.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>

#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// For all of a block's copies. With more, fewer blocks would fit on a multiprocessor.
constexpr std::int64_t kBudgetBytes = 8 << 10;
constexpr std::int64_t kDynamicBytes = 4 << 10;
/// Every block merges, so there should be few more than a large card runs at once.
constexpr std::int64_t kMaxThreads = 1 << 19;

struct Copy {
  const Value* array;
  Opcode combiner;
  std::int64_t size;  ///< Offsets from 0 up to this are in the copy.
  Value* shared = nullptr;
};

/// The loop in which each thread strides over the iterations, if all threads reach its end.
const Op* plain_stride_loop(const Function& task) {
  const auto loop = std::ranges::find(task.body().ops, Opcode::While, &Op::code);
  if (task.task->block_size == 1 || loop == task.body().ops.end()) return nullptr;
  const auto may_strand_threads = [](const Op& op) {
    return op.code == Opcode::BlockArray || op.code == Opcode::Check || op.code == Opcode::Call ||
           op.attributes.bounds == Bounds::Raise;
  };
  return cooperates(**loop) || any_op_inside(**loop, may_strand_threads) ? nullptr : *loop;
}

/// 0 if the array is better left alone.
std::int64_t size_of_copy(const ArrayType& array) {
  if (byte_size(array.dtype) < 4) return 0;
  if (array.is_static()) return scalar_count(array);
  return array.rank() <= 1 ? kDynamicBytes / byte_size(array.dtype) : 0;
}

std::vector<Copy> choose_copies(const Function& task, const Op& loop) {
  const std::vector<int> uses = count_uses(task);
  std::vector<std::optional<Opcode>> combiners(task.value_count());
  std::vector<bool> is_refused(task.value_count());
  walk(task.body(), [&](const Op& op) {
    if (rule_of(op.code) == Rule::ArrayProperty) return;
    for (const Value* array : op.operands) {
      if (!array->type.is_array()) continue;
      const Opcode merger = combiner_of(op);
      const bool suits = op.code == Opcode::Update && uses[op.result()->id] == 0 &&
                         is_defined_inside(*op.result(), loop) &&
                         combiners[array->id].value_or(merger) == merger;
      if (!suits) is_refused[array->id] = true;
      combiners[array->id] = merger;
    }
  });
  std::vector<Copy> copies;
  std::int64_t room = kBudgetBytes;
  for (const Value* array : task.parameters()) {
    if (!combiners[array->id] || is_refused[array->id]) continue;
    const std::int64_t size = size_of_copy(array->type.array());
    if (size == 0 || size > room / byte_size(array->dtype())) continue;
    room -= size * byte_size(array->dtype());
    copies.push_back({array, *combiners[array->id], size});
  }
  return copies;
}

class Redirector : public Rewriter {
 public:
  Redirector(const Function& source, Builder& builder, const Op& loop, std::vector<Copy> copies)
      : Rewriter(source, builder),
        loop_(loop),
        copies_(std::move(copies)),
        block_size_(source.task->block_size) {}

 private:
  void rewrite(const Op& op) override {
    if (&op == &loop_) return surround_loop();
    if (op.code == Opcode::Update) {
      const auto found = std::ranges::find(copies_, op.operands[0], &Copy::array);
      if (found != copies_.end()) return redirect(op, *found);
    }
    copy(op);
  }

  void redirect(const Op& update, const Copy& own) {
    const Expr offset = expr(update.operands[1]);
    const Expr is_active = expr(update.operands[2]);
    const Expr is_near = offset.cast(unsigned_of(offset->dtype())) < own.size;
    Value* value = map(update.operands[3]);
    copy(update, {own.shared, offset, is_active & is_near, value});
    copy(update, {map(own.array), offset, is_active & ~is_near, value});
  }

  void surround_loop() {
    for (Copy& own : copies_) {
      const Type type(ArrayType::with_dense_elements(own.array->dtype(), {}, {{own.size, 1}}));
      own.shared = b.value(Opcode::BlockArray, {}, type);
      share_out(own, [&](Expr at, Expr exists) { b.write(own.shared, at, identity(own), exists); });
    }
    b.create(Opcode::Barrier, {});
    copy(loop_);
    b.create(Opcode::Barrier, {});
    for (const Copy& own : copies_) {
      share_out(own, [&](Expr at, Expr exists) {
        const DType dtype = own.array->dtype();
        const Expr share(b, b.read(own.shared, at, dtype, exists));
        // An offset that no update reached may lie in a gap of the array, or beyond its end.
        const Expr has_changed =
            unequal(share.bitcast(unsigned_of(dtype)), identity(own).bitcast(unsigned_of(dtype)));
        b.value(Opcode::Update, {map(own.array), at, exists & has_changed, share}, dtype,
                {.combiner = own.combiner});
      });
    }
  }

  Expr identity(const Copy& own) {
    return {b, b.constant(identity_of(own.combiner, own.array->dtype()))};
  }

  /// Deals the offsets of a copy out to the block's threads.
  void share_out(const Copy& own, const std::function<void(Expr at, Expr exists)>& inside) {
    const Expr thread(b, b.value(Opcode::Thread, {}, DType::I32,
                                 {.immediate = static_cast<int>(ThreadProperty::IndexInBlock)}));
    Region* body = b.region(std::array{Type(DType::I32)}, [&](ValueSpan round) {
      const Expr at = (Expr(b, round[0]) * block_size_) + thread;
      inside(at, at < own.size);
      return Values{};
    });
    b.for_(thread.like(0), thread.like((own.size + block_size_ - 1) / block_size_), {}, body);
  }

  const Op& loop_;
  std::vector<Copy> copies_;
  int block_size_;
};

}  // namespace

void update_in_blocks(Module& module, const Context& context) {
  if (context.overlapping) return;
  std::unordered_set<const Function*> merging;
  for (const auto& function : module.functions) {
    const Op* loop = function->task ? plain_stride_loop(*function) : nullptr;
    if (loop == nullptr) continue;
    std::vector<Copy> copies = choose_copies(*function, *loop);
    if (copies.empty()) continue;
    rewrite_with<Redirector>(*function, *loop, std::move(copies));
    merging.insert(function.get());
  }
  if (merging.empty()) return;
  rewrite_ops(module.entry(), [&](Rewriter& r, const Op& op) {
    Values operands = r.map(op.operands);
    if (op.code == Opcode::Launch && merging.contains(&module[op.attributes.immediate]))
      operands[1] = min(Expr(r.b, operands[1]), kMaxThreads);
    r.copy(op, std::move(operands));
  });
}

}  // namespace lanewise::passes
