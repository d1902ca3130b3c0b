#include "cuda_sim/ptx/symbols.h"

#include "cuda_sim/ptx/grid.h"

namespace cuda_sim::ptx {
namespace {

constexpr size_t kFunctionScope = 1;

Argument new_register(Function& function, uint32_t size) {
  const uint32_t reg = function.register_count;
  function.register_count += size > sizeof(uint64_t) ? 2 : 1;
  return {.kind = Argument::Kind::Register, .operand = {.reg = reg}, .size = size};
}

using Special = uint32_t (*)(const Thread&);

template <int axis>
uint32_t thread_index(const Thread& t) {
  return unflatten(t.index, t.grid->launch.block)[axis];
}
template <int axis>
uint32_t block_size(const Thread& t) {
  return t.grid->launch.block[axis];
}
template <int axis>
uint32_t block_index(const Thread& t) {
  return t.block->position[axis];
}
template <int axis>
uint32_t grid_size(const Thread& t) {
  return t.grid->launch.grid[axis];
}

const std::unordered_map<std::string_view, Special> kSpecials = {
    {"%tid.x", thread_index<0>},
    {"%tid.y", thread_index<1>},
    {"%tid.z", thread_index<2>},
    {"%ntid.x", block_size<0>},
    {"%ntid.y", block_size<1>},
    {"%ntid.z", block_size<2>},
    {"%ctaid.x", block_index<0>},
    {"%ctaid.y", block_index<1>},
    {"%ctaid.z", block_index<2>},
    {"%nctaid.x", grid_size<0>},
    {"%nctaid.y", grid_size<1>},
    {"%nctaid.z", grid_size<2>},
    {"%laneid", [](const Thread& t) { return t.lane(); }},
    {"%warpid", [](const Thread& t) { return t.index / kWarpSize; }},
    {"%lanemask_eq", [](const Thread& t) { return 1U << t.lane(); }},
    {"%lanemask_lt", [](const Thread& t) { return (1U << t.lane()) - 1; }},
    {"%lanemask_le", [](const Thread& t) { return (2U << t.lane()) - 1; }},
    {"%lanemask_ge", [](const Thread& t) { return ~((1U << t.lane()) - 1); }},
    {"%lanemask_gt", [](const Thread& t) { return ~((2U << t.lane()) - 1); }},
    {"%dynamic_smem_size", [](const Thread& t) { return t.grid->launch.dynamic_shared; }},
};

}  // namespace

void Symbols::open() { scopes_.emplace_back(); }

void Symbols::close() { scopes_.pop_back(); }

void Symbols::declare_registers(std::string_view name, uint32_t size,
                                std::optional<uint64_t> count) {
  if (count) {
    scopes_.back().families[name] = {size, *count};
  } else {
    scopes_.back().names[name] = {.kind = Argument::Kind::Register, .size = size};
  }
}

void Symbols::declare_variable(std::string_view name, Operand address, uint32_t size) {
  scopes_.back().names[name] = {.kind = Argument::Kind::Variable, .operand = address, .size = size};
}

std::optional<Argument> Symbols::find(std::string_view name, Function& function) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    Scope& scope = scopes_[depth];
    if (const auto found = scope.names.find(name); found != scope.names.end()) {
      Argument& symbol = found->second;
      if (symbol.kind == Argument::Kind::Register && symbol.operand.reg == kZeroRegister) {
        symbol = new_register(function, symbol.size);
      }
      return symbol;
    }
    const auto family = scope.families.find(stem);
    if (family != scope.families.end() && stem != name &&
        parse_digits(name.substr(stem.size()), 10) < family->second.count) {
      return scope.names[name] = new_register(function, family->second.size);
    }
  }
  return find_special(name, function);
}

std::optional<Argument> Symbols::find_special(std::string_view name, Function& function) {
  if (name == "_") return Argument{.kind = Argument::Kind::Register, .operand = {kSinkRegister}};
  if (name == "WARP_SZ") return Argument{.operand = {.constant = kWarpSize}};
  const auto special = kSpecials.find(name);
  if (special == kSpecials.end() || scopes_.size() <= kFunctionScope) return std::nullopt;
  const Argument reg = new_register(function, sizeof(uint32_t));
  function.specials.push_back({reg.operand.reg, special->second});
  return scopes_[kFunctionScope].names[name] = reg;
}

void Symbols::define_label(std::string_view name, size_t position) {
  if (!scopes_.back().labels.emplace(name, position).second) reject("duplicate label '{}'", name);
}

void Symbols::refer_to_label(std::string_view name, size_t position) {
  scopes_.back().branches.emplace_back(name, position);
}

void Symbols::resolve_labels(Function& function) {
  const Scope& scope = scopes_.back();
  for (const auto& [name, position] : scope.branches) {
    if (const auto label = scope.labels.find(name); label != scope.labels.end()) {
      function.code[position].in[0].constant = label->second - position;
    } else if (scopes_.size() > kFunctionScope + 1) {
      scopes_[scopes_.size() - 2].branches.emplace_back(name, position);
    } else {
      reject("unknown label '{}'", name);
    }
  }
}

}  // namespace cuda_sim::ptx
