#pragma once

#include "passes/outline/task_builder.h"

namespace lanewise::passes {

/// A GPU's task is the code of one thread. It computes the loop's bounds itself and ignores its
/// box, numbers the iterations with the last axis fastest, and strides over them by the size of the
/// grid. A block combines its share of each reduction, and adds it to the frame with one atomic.
ir::TaskInfo build_gpu_task(TaskBuilder& task);

/// An i64.
ir::Expr count_iterations(ir::Builder& b, ir::ValueSpan box);

}  // namespace lanewise::passes
