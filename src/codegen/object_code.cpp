#include "codegen/object_code.h"

#include <llvm/IR/OptBisect.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>
#include <array>
#include <functional>

#include "codegen/cpu_emitter.h"
#include "codegen/optimize.h"
#include "codegen/ptx/ptx.h"
#include "codegen/unit.h"
#include "support/in_parallel.h"

namespace lanewise::codegen {
namespace {

/// A unit takes as long to set up as some tens of ops take to compile.
constexpr std::size_t kMinUnitOps = 150;
constexpr std::size_t kMaxUnits = 48;

/// Decides which of LLVM's optional passes run. LLVM cannot be stopped, so a cancelled compile
/// hurries to its end with none.
class Gate final : public llvm::OptPassGate {
 public:
  Gate(Effort effort, bool keeps_order) : effort_(effort), keeps_order_(keeps_order) {}

  [[nodiscard]] bool isEnabled() const override { return true; }
  [[nodiscard]] bool shouldRunPass(llvm::StringRef pass, llvm::StringRef /*code*/) const override {
    // These gain least for their time in long loop bodies, where nothing can stay in a register
    // anyway and the core reorders instructions itself.
    constexpr std::array kSkipped{"loop-reduce", "early-machinelicm", "machinelicm",
                                  "machine-cse", "machine-sink",      "machine-scheduler"};
    if (effort_.cancellation.is_requested()) return false;
    // A second scheduling, after registers are allocated, gains nothing in any body.
    if (pass == "postmisched" || pass == "post-RA-sched") return false;
    if (keeps_order_ && pass == "machine-scheduler") return false;
    return !effort_.is_thrifty ||
           std::ranges::none_of(kSkipped, [&](const char* name) { return pass == name; });
  }

 private:
  Effort effort_;
  bool keeps_order_;
};

using Group = std::vector<std::int64_t>;

/// The CPU's functions, largest first so that threads finish together. How many threads there are
/// plays no part, so it never changes the code.
std::vector<Group> group_functions(const ir::Module& module) {
  Group numbers{0};
  for (std::int64_t k = 1; k < std::ssize(module.functions) && !is_for_gpu(module); ++k)
    numbers.push_back(k);
  std::vector<std::size_t> sizes(numbers.size());
  std::size_t total = 0;
  for (const std::int64_t number : numbers) {
    walk(module[number].body(), [&](const ir::Op&) { ++sizes[number]; });
    total += sizes[number];
  }
  std::ranges::stable_sort(numbers, std::greater(), [&](std::int64_t k) { return sizes[k]; });
  std::vector<Group> groups;
  const std::size_t goal = std::max(kMinUnitOps, total / kMaxUnits);
  for (std::size_t filled = goal; const std::int64_t number : numbers) {
    if (filled >= goal && (groups.empty() || total >= goal / 2)) {
      groups.emplace_back();
      filled = 0;
    }
    groups.back().push_back(number);
    filled += sizes[number];
    total -= sizes[number];
  }
  return groups;
}

std::string compile_group(const ir::Module& module, const Group& group, const Machine& machine,
                          Effort effort, const Listings& listings) {
  // To save registers, LLVM's scheduler would finish one register of lanes before the next, which
  // undoes their interleaving.
  const auto interleaves = [&](std::int64_t number) {
    const std::optional<ir::TaskInfo>& task = module[number].task;
    return task && task->grain >= 4 * machine.target.simd_width;
  };
  Gate gate(effort, std::ranges::any_of(group, interleaves));
  Unit unit(machine);
  for (const std::int64_t number : group)
    CpuEmitter(module, number, machine, unit.module).emit_function();
  unit.verify();
  optimize_for_cpu(unit.module, *unit.target);
  effort.cancellation.throw_if_requested();
  unit.context.setOptPassGate(gate);
  if (listings.llvm) listings.llvm(unit.listing());
  if (listings.assembly)
    listings.assembly(
        unit.write(*llvm::CloneModule(unit.module), llvm::CodeGenFileType::AssemblyFile));
  return unit.write(unit.module, llvm::CodeGenFileType::ObjectFile);
}

}  // namespace

std::vector<std::string> make_object_code(const ir::Module& module, const Machine& machine,
                                          Effort effort, const Listings& listings) {
  const std::vector<Group> groups = group_functions(module);
  std::vector<std::string> objects(groups.size());
  const int threads = listings.llvm || listings.assembly ? 1 : effort.threads;
  in_parallel(groups.size(), threads, [&](std::size_t k) {
    objects[k] = compile_group(module, groups[k], machine, effort, listings);
    effort.cancellation.throw_if_requested();
  });
  return objects;
}

}  // namespace lanewise::codegen
