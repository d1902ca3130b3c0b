#include "compiler/compiled.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "codegen/loader.h"
#include "codegen/object_code.h"
#include "codegen/ptx/ptx.h"
#include "compiler/lowerings.h"
#include "compiler/pipeline.h"
#include "ir/rewriter.h"
#include "passes/analysis/loops.h"
#include "runtime/buffer.h"
#include "support/in_parallel.h"
#include "support/stopwatch.h"

namespace lanewise::compiler {
namespace {

/// The ops that a brief host program may run: some microseconds' worth.
constexpr double kBriefOps = 20'000;

/// Infinite if the length of a loop or call is unknown.
double count_executed_ops(const ir::Region& region) {
  double total = 0;
  for (const ir::Op* op : region.ops) {
    if (op->code == ir::Opcode::Call && op->attributes.cycles == 0)
      return std::numeric_limits<double>::infinity();
    double inside = 1 + (2.0 * op->attributes.cycles);
    for (const ir::Region* nested : op->regions) inside += count_executed_ops(*nested);
    if (passes::is_loop(op->code)) {
      const auto trips = op->code == ir::Opcode::For ? passes::constant_trips(*op) : std::nullopt;
      if (!trips) return std::numeric_limits<double>::infinity();
      inside *= static_cast<double>(std::max<std::int64_t>(*trips, 1));
    }
    // A launch may run inline, and a loop of them adds up.
    total += op->code == ir::Opcode::Launch ? kBriefOps / 32 : inside;
  }
  return total;
}

std::size_t frame_size(const ir::Function& host) {
  std::int64_t size = 0;
  walk(host.body(), [&](const ir::Op& op) {
    if (op.code != ir::Opcode::FrameSlot) return;
    const ir::ArrayType& type = op.result()->type.array();
    size = std::max(size, op.attributes.immediate + (scalar_count(type) * byte_size(type.dtype)));
  });
  return size;
}

std::vector<Site> task_sites(const ir::Module& module) {
  std::vector<Site> sites;
  for (const auto& function : module.functions)
    sites.push_back(function->task.value_or(ir::TaskInfo{}).site);
  return sites;
}

class Compiled : public Executable {
 public:
  explicit Compiled(Artifact artifact)
      : code_(artifact.objects),
        machine_(std::move(artifact.machine)),
        remarks_(std::move(artifact.remarks)) {
    frame_bytes = artifact.frame_bytes;
    is_brief = artifact.is_brief;
    device_code = std::move(artifact.device_code);
    for (const auto& [address, size, task] : code_.functions())
      code_ranges.push_back({address, size, artifact.task_sites.at(task)});
  }

  void run(const Word* arguments, Word* results, abi::Context& context) const override {
    code_.entry()(arguments, results, &context);
  }

  [[nodiscard]] std::string report(const SiteTable& sites) const override {
    std::string text = fmt::format("compiled for {}\n", machine_);
    for (const auto& [site, remark] : remarks_) {
      text += fmt::format("{}: {}\n", sites[site].span.position(), remark);
    }
    return remarks_.empty() ? text + "no parallel loop: it runs serially\n" : text;
  }

 private:
  codegen::LoadedCode code_;
  std::string machine_;
  std::vector<passes::Remark> remarks_;
};

/// LLVM cannot recover from a failed allocation, so this finds out first whether one is likely.
void require_room_for_llvm(const ir::Module& module) {
  constexpr std::size_t kFixedBytes = 32 << 20;
  constexpr std::size_t kBytesPerValue = 4 << 10;
  std::size_t largest = 0;
  for (const auto& function : module.functions)
    largest = std::max(largest, function->value_count());
  const std::size_t bytes = kFixedBytes + (kBytesPerValue * largest);
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) {
    throw runtime::OutOfMemory(
        fmt::format("cannot allocate the {} MiB that compiling needs", bytes >> 20));
  }
  munmap(room, bytes);
}

Artifact lower(ir::Module& module, const Options& options, Variant variant, Method method,
               const Dump& dump, History& history) {
  Stopwatch watch;
  const codegen::Machine machine = codegen::host_machine(options.simd_width);
  const std::optional<CudaOptions>& cuda = options.cuda;
  const codegen::Machine runs_tasks =
      cuda ? codegen::cuda_machine(cuda->compute_capability, cuda->driver_version) : machine;
  passes::Context context{.target = runs_tasks.target,
                          .in_order = options.in_order,
                          .always_vectorize = options.always_vectorize,
                          .overlapping = variant.overlapping,
                          .huge = variant.huge};
  const bool optimizes = is_optimizing();
  run_passes(optimizes ? pipeline() : lowerings(), module, context, method, dump);
  history.passes = watch.lap();

  require_room_for_llvm(module);
  codegen::Listings listings;
  if (dump.wants("llvm")) listings.llvm = [](std::string_view text) { Dump::show("llvm", text); };
  if (dump.wants("asm")) listings.assembly = [](std::string_view text) { Dump::show("asm", text); };
  Artifact artifact{
      .objects = codegen::make_object_code(
          module, machine, {method.threads, context.is_large || !optimizes, method.cancellation},
          listings),
      .machine = runs_tasks.name,
      .remarks = std::move(context.remarks),
      .task_sites = task_sites(module),
      .frame_bytes = frame_size(module.entry()),
      .is_brief = count_executed_ops(module.entry().body()) <= kBriefOps};
  if (cuda) {
    artifact.device_code = codegen::make_device_code(module, runs_tasks, cuda->libdevice, listings);
  }
  history.llvm = watch.lap();
  return artifact;
}

}  // namespace

// A thread of its own gives the passes stack enough whoever calls, and lets Ctrl-C return while
// LLVM is in a step that cannot be stopped.
Artifact make_artifact(const ir::Module& source, const Options& options, Variant variant,
                       Method method, const Dump& dump, History& history) {
  struct Work {
    ir::Module module;
    History history;
    Artifact artifact{};
  };
  const auto work = std::make_shared<Work>(Work{clone(source), history});
  run_abandonably(
      [=](Cancellation abandonment) mutable {
        method.cancellation = abandonment;
        work->artifact = lower(work->module, options, variant, method, dump, work->history);
      },
      method.cancellation);
  history = std::move(work->history);
  return std::move(work->artifact);
}

std::shared_ptr<Executable> load(Artifact artifact) {
  return std::make_shared<Compiled>(std::move(artifact));
}

}  // namespace lanewise::compiler
