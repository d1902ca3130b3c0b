#include "frontend/numpy/order.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"

namespace lanewise::frontend::numpy {
namespace {

/// Stand-ins for the strides of an array's axes, of which only the order counts. 0 says nothing.
using Weights = std::vector<int>;

AxisOrder c_order(std::size_t rank) {
  AxisOrder order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Of memory that other code laid out, only the packed axis is known.
AxisOrder order_of(const Storage& storage) {
  if (!storage.order.empty()) return storage.order;
  AxisOrder order = c_order(storage.shape.size());
  const Int packed = storage.element.shape().size();
  const auto axis = std::ranges::find(storage.strides, packed) - storage.strides.begin();
  if (axis == std::ssize(storage.strides) || storage.strides.back() == packed) return order;
  if (axis == 0) return {order.rbegin(), order.rend()};
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  return order;
}

Weights weights_of(const Operand& operand, int rank) {
  Weights weights(rank);
  const View& view = operand.array;
  const int skipped = rank - view.rank();
  for (int weight = static_cast<int>(view.subscripts.size());
       const int stored : order_of(*view.storage)) {
    const int axis = view.subscripts[stored].axis;
    if (axis >= 0 && view.shape[axis] != 1 && operand.moves[axis] != 0) {
      weights[skipped + axis] = std::max(weights[skipped + axis], weight);
    }
    --weight;
  }
  return weights;
}

/// Whether all who can tell have `axis` inside `other`; nothing if none can.
std::optional<bool> is_inside(const std::vector<Weights>& all, int axis, int other) {
  std::optional<bool> verdict;
  for (const Weights& weights : all) {
    if (weights[axis] == 0 || weights[other] == 0) continue;
    verdict = verdict.value_or(true) && weights[axis] < weights[other];
  }
  return verdict;
}

}  // namespace

AxisOrder common_order(std::span<const Operand> operands, int rank) {
  std::vector<Weights> all;
  for (const Operand& operand : operands) {
    if (operand.scalar == nullptr) all.push_back(weights_of(operand, rank));
  }
  AxisOrder order;
  for (int axis = rank - 1; axis >= 0; --axis) {
    auto place = order.begin();
    for (auto other = order.begin(); other != order.end(); ++other) {
      const std::optional<bool> verdict = is_inside(all, axis, *other);
      if (verdict == false) break;
      if (verdict) place = other + 1;
    }
    order.insert(place, axis);
  }
  return order;
}

AxisOrder order_of(const View& view) {
  const Operand whole = whole_of(view);
  return common_order({&whole, 1}, view.rank());
}

View allocate_in_order(State& state, const ir::Type& element, const Ints& shape,
                       const AxisOrder& order) {
  if (std::ranges::is_sorted(order)) return allocate(state, element, shape);
  Ints stored;
  for (const int axis : order) stored.push_back(shape[axis]);
  const View turned = rearrange(allocate(state, element, stored), shape, order);
  View result = restride(state, turned, shape, strides_of(state, turned));
  result.storage->order = order;
  return result;
}

}  // namespace lanewise::frontend::numpy
