#include "frontend/kernel/references.h"

#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"
#include "frontend/kernel/structs.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {
namespace {

/// The component indices that a pick selects on an axis of this extent.
ir::Values indices_of(ir::Builder& builder, const Pick& pick, int extent) {
  if (pick.kind == Pick::Kind::Runtime) return {pick.index};
  ir::Values indices;
  const bool is_whole = pick.kind == Pick::Kind::Whole;
  for (int k = 0; k < (is_whole ? extent : std::ssize(pick.positions)); ++k) {
    indices.push_back(builder.integer(ir::DType::I32, is_whole ? k : pick.positions[k]));
  }
  return indices;
}

/// The subscripts of each access that a reference takes: one for a whole element, and otherwise one
/// for each component.
std::vector<ir::Values> accesses_of(ir::Builder& builder, const Reference& reference) {
  std::vector<ir::Values> accesses{reference.indices};
  if (reference.is_whole()) return accesses;
  const ir::Shape element = reference.root->type.shape();
  for (int axis = 0; axis < element.rank; ++axis) {
    const ir::Values indices = indices_of(builder, reference.picks[axis], element.extent(axis));
    std::vector<ir::Values> longer;
    for (const ir::Values& head : accesses) {
      for (ir::Value* index : indices) longer.push_back(ir::concat(head, {&index, 1}));
    }
    accesses = std::move(longer);
  }
  return accesses;
}

/// Calls `access` with each set of subscripts and its part of `value`, and assembles the results.
template <typename Access>
ir::Value* for_each_access(Context& context, const Reference& reference, ir::Value* value,
                           const Access& access) {
  ir::Builder& builder = context.builder();
  const Override site(builder.site, reference.site == kNoSite ? builder.site : reference.site);
  const Override bounds(builder.bounds, reference.bounds);
  const std::vector<ir::Values> accesses = accesses_of(builder, reference);
  if (reference.is_whole()) return access(builder, accesses.front(), value);
  ir::Values results;
  for (int k = 0; const ir::Values& subscripts : accesses) {
    results.push_back(access(builder, subscripts, value ? builder.extract(value, k++) : nullptr));
  }
  return results.front() ? builder.make(reference.type().shape(), std::move(results)) : nullptr;
}

}  // namespace

Reference declare(Context& context, ir::Value* initial, std::string name) {
  ir::Builder& builder = context.builder();
  ir::Value* slot = builder.slot(initial->type, std::move(name));
  builder.store(slot, {}, initial);
  return {.root = slot, .bounds = context.options.bounds};
}

const Reference& writable(Context& context, const Value& target) {
  if (const auto* reference = context.get<Reference>(target)) return *reference;
  if (is_instance(target, language().entry)) {
    throw context.error(ErrorKind::Type, "an entry of a builder takes only += and -=");
  }
  throw context
      .error(ErrorKind::Syntax, "only a variable or an array's element can be assigned or updated")
      .help(is_symbol(target)
                ? "a computed value, a kernel's parameter or a loop's index is read-only; copy it "
                  "to a variable"
                : "a kernel sees Python values as constants; keep what must change in a field");
}

ir::Value* load(Context& context, const Reference& reference) {
  return for_each_access(context, reference, nullptr,
                         [&](ir::Builder& builder, const ir::Values& subscripts, ir::Value*) {
                           return builder.load(reference.root, subscripts);
                         });
}

void store(Context& context, const Reference& reference, ir::Value* value) {
  for_each_access(context, reference, value,
                  [&](ir::Builder& builder, const ir::Values& subscripts, ir::Value* part) {
                    builder.store(reference.root, subscripts, part);
                    return static_cast<ir::Value*>(nullptr);
                  });
}

ir::Value* update(Context& context, ir::Opcode combiner, const Reference& reference,
                  ir::Value* value) {
  return for_each_access(context, reference, value,
                         [&](ir::Builder& builder, const ir::Values& subscripts, ir::Value* part) {
                           return builder.atomic(combiner, reference.root, subscripts, part);
                         });
}

void overwrite(Context& context, const Value& target, const Value& value) {
  if (is_struct(target)) {
    const nb::dict targets = members_of(target);
    const nb::dict members = matching_members(context, snapshot(context, value), targets);
    for (const auto [name, member] : targets) overwrite(context, nb::borrow(member), members[name]);
    return;
  }
  if (PyList_CheckExact(target.ptr()) && holds_symbol(target) && is_sequence(value)) {
    const Values targets = items_of(target);
    const Values items = items_of(snapshot(context, value));
    if (items.size() != targets.size()) {
      throw context.error(ErrorKind::Type, "cannot store {} items in a list of {}", items.size(),
                          targets.size());
    }
    for (std::size_t k = 0; k < items.size(); ++k) overwrite(context, targets[k], items[k]);
    return;
  }
  const Reference& reference = writable(context, target);
  store(context, reference, convert_for_store(context, value, reference.type()));
}

ir::Value* synchronize(Context& context, ir::Opcode code, Reference reference,
                       const ir::Values& values) {
  const ir::Shape element = reference.root->type.shape();
  for (int axis = 0; axis < element.rank; ++axis) {
    Pick& pick = reference.picks[axis];
    if (pick.kind != Pick::Kind::Whole) continue;
    pick.kind = Pick::Kind::Several;
    for (int k = 0; k < element.extent(axis); ++k) pick.positions.push_back(k);
  }
  int component = 0;
  return for_each_access(context, reference, nullptr,
                         [&](ir::Builder& builder, const ir::Values& subscripts, ir::Value*) {
                           ir::Values parts;
                           for (ir::Value* value : values)
                             parts.push_back(builder.extract(value, component));
                           ++component;
                           if (code == ir::Opcode::Cas)
                             parts = {builder.make(ir::Shape::vector(2), parts)};
                           return builder.value(
                               code, ir::concat(ir::concat({reference.root}, subscripts), parts),
                               reference.root->dtype(), {.bounds = builder.bounds});
                         });
}

Value snapshot(Context& context, const Value& value) {
  return map_symbols(value, [&](const Value& symbol) {
    const auto* reference = context.get<Reference>(symbol);
    return reference == nullptr ? symbol : context.symbol(load(context, *reference));
  });
}

}  // namespace lanewise::frontend::kernel
