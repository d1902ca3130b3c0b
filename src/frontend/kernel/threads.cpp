#include "frontend/kernel/threads.h"

#include <map>

#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"

namespace lanewise::frontend::kernel {
namespace {

using ir::DType;
using ir::Opcode;

constexpr std::int64_t kMaxBlockSize = 1024;
/// What every card offers a block without being asked for more.
constexpr std::int64_t kMaxSharedBytes = 48 << 10;

ir::Builder& gpu_builder(State& state) {
  if (!state.options.is_gpu) {
    throw state.error(ErrorKind::General, "lw.simt needs a GPU: a CPU has no blocks or warps")
        .help(
            "use lw.init(arch=lw.cuda), or choose the code with lw.static(lw.cfg.arch == lw.cuda)");
  }
  if (!state.is_nested) {
    throw state.error(ErrorKind::Syntax, "lw.simt can be used only inside a parallel loop");
  }
  return state.builder();
}

ir::Value* scalar(State& state, const Value& value, DType dtype) {
  ir::Value* number =
      is_static_scalar(value) ? literal(state, value, dtype) : to_ir(state, value, dtype);
  if (number->type.is_scalar()) return number;
  throw state.error(ErrorKind::Type, "expected a scalar, not {}", describe(number->type));
}

/// Takes -1 and 0xFFFFFFFF alike.
ir::Value* lane_mask(State& state, const Value& mask) {
  return state.builder().cast(scalar(state, mask, DType::I64), DType::U32);
}

/// `known` has the total of each function seen so far, and 0 for one that a recursion is inside.
std::int64_t shared_bytes(const ir::Module& module, const ir::Region& region,
                          std::map<std::int64_t, std::int64_t>& known) {
  std::int64_t bytes = 0;
  walk(region, [&](const ir::Op& op) {
    if (op.code == Opcode::Call) {
      const auto [callee, is_new] = known.try_emplace(op.attributes.immediate, 0);
      if (is_new) callee->second = shared_bytes(module, module[callee->first].body(), known);
      bytes += callee->second;
    }
    if (op.code == Opcode::BlockArray)
      bytes += scalar_count(op.result()->type.array()) * byte_size(op.result()->dtype());
  });
  return bytes;
}

}  // namespace

Value thread_property(State& state, const Values& arguments) {
  const std::int64_t property = static_integer(state, arguments[0], "the property");
  return state.symbol(
      gpu_builder(state).value(Opcode::Thread, {}, DType::I32, {.immediate = property}));
}

Value block_array(State& state, const Values& arguments) {
  const Values extents = is_sequence(arguments[0]) ? items_of(arguments[0]) : Values{arguments[0]};
  const Value& element = arguments[1];
  const bool is_matrix = is_instance(element, language().matrix_type);
  ir::ArrayType type = ir::ArrayType::with_dense_elements(
      to_dtype(is_matrix ? Value(element.attr("dtype")) : element),
      is_matrix ? shape_of_type(element) : ir::Shape{}, std::vector<ir::Axis>(extents.size()));
  std::int64_t stride = type.element.size();
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    const std::int64_t extent = static_integer(state, extents[axis], "the shape of a SharedArray");
    if (extent < 1 || extent > kMaxSharedBytes ||
        extent * stride * byte_size(type.dtype) > kMaxSharedBytes) {
      throw state.error(ErrorKind::Type, "a SharedArray has positive extents and at most {} bytes",
                        kMaxSharedBytes);
    }
    type.axes[axis] = {extent, stride};
    stride *= extent;
  }
  ir::Value* array = gpu_builder(state).value(Opcode::BlockArray, {}, ir::Type(type));
  return state.symbol(Array{array, state.options.bounds});
}

Value barrier(State& state, const Values& arguments) {
  const ir::Values mask =
      arguments[0].is_none() ? ir::Values{} : ir::Values{lane_mask(state, arguments[0])};
  gpu_builder(state).create(Opcode::Barrier, mask);
  return nb::none();
}

Value shuffle(State& state, const Values& arguments) {
  const std::int64_t mode = static_integer(state, arguments[0], "the mode");
  const DType dtype = to_dtype(arguments[1]);
  const ir::Values operands{lane_mask(state, arguments[2]), scalar(state, arguments[3], dtype),
                            scalar(state, arguments[4], DType::I32)};
  return state.symbol(
      gpu_builder(state).value(Opcode::Shuffle, operands, dtype, {.immediate = mode}));
}

int block_size_of(State& state, const Value& block_dim) {
  const std::int64_t size = static_integer(state, block_dim, "block_dim");
  if (size >= 1 && size <= kMaxBlockSize) return static_cast<int>(size);
  throw state.error(ErrorKind::Type, "block_dim is a number of threads from 1 to {}, not {}",
                    kMaxBlockSize, size);
}

void check_shared_arrays(State& state, const ir::Region& body) {
  std::map<std::int64_t, std::int64_t> known;
  const std::int64_t bytes = shared_bytes(state.translation.module, body, known);
  if (bytes <= kMaxSharedBytes) return;
  throw state
      .error(ErrorKind::Type, "this loop's shared arrays take {} bytes, but a block has {}", bytes,
             kMaxSharedBytes)
      .help("use a smaller SharedArray, or one for several purposes");
}

}  // namespace lanewise::frontend::kernel
