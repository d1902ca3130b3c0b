#include "python/session.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <pthread.h>

#include <limits>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <utility>

#include "ir/limits.h"
#include "python/bindings.h"
#include "python/cuda/modules.h"
#include "python/cuda/news.h"
#include "python/errors.h"
#include "python/libraries.h"
#include "python/python_launch.h"
#include "runtime/cpu/cpu_device.h"
#include "runtime/cpu/processors.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/launch.h"

namespace lanewise::python {
namespace {

/// Never destroyed, since a daemon thread may be compiling when the process exits.
std::shared_ptr<Session>& running = *new std::shared_ptr<Session>();
std::weak_ptr<Session> latest;
SessionMember* first_member = nullptr;

/// Compilations share this, and `fork` waits for them: a child must not inherit the compiler's
/// locks from a thread that it does not have.
std::shared_mutex compiling;

void reset() {
  if (const std::shared_ptr<Session> ended = std::exchange(running, nullptr)) {
    SessionMember::end_all(*ended);
  }
  for (cuda::Gpu* gpu : cuda::Gpu::in_use()) tidy(*gpu);
}

void synchronize_all() {
  if (running && !running->device.is_host()) cuda::driver();  // Throws after a fork.
  for (cuda::Gpu* gpu : cuda::Gpu::in_use()) synchronize(*gpu);
}

/// A GPU that has failed, or was inherited, must not keep a program from ending its session.
void deliver_last_news() {
  try {
    if (running && !running->device.is_host()) synchronize_all();
  } catch (const cuda::DriverError&) {  // NOLINT(bugprone-empty-catch)
  }
}

void start(int default_fp, int default_ip, std::string_view bounds, bool debug, bool fast_math,
           bool short_circuit_operators, int unrolling_limit, int simd_width, bool always_vectorize,
           bool interpret, int thread_count, std::uint64_t random_seed, int compile_threads,
           bool verify_passes, const std::optional<compiler::DiskCache>& disk_cache,
           std::optional<int> gpu, int block_size, std::string_view libdevice) {
  ir::Bounds policy = ir::Bounds::Guard;
  if (bounds == "raise") policy = ir::Bounds::Raise;
  if (bounds == "unchecked") policy = ir::Bounds::Unchecked;
  const frontend::Options language{.default_fp = static_cast<ir::DType>(default_fp),
                                   .default_ip = static_cast<ir::DType>(default_ip),
                                   .bounds = policy,
                                   .is_gpu = gpu.has_value(),
                                   .debug = debug,
                                   .fast_math = fast_math,
                                   .short_circuit_operators = short_circuit_operators,
                                   .default_block_size = block_size,
                                   .unrolling_limit = unrolling_limit};
  compiler::Options code_generation{.simd_width = simd_width,
                                    .in_order = thread_count == 1 && !gpu,
                                    .always_vectorize = always_vectorize,
                                    .interpret = interpret};
  runtime::Device* device = &runtime::cpu::device();
  if (gpu) {
    cuda::Gpu& chosen = cuda::Gpu::get(*gpu);
    code_generation.cuda = {chosen.card.compute_capability(), cuda::driver_version(),
                            std::string(libdevice)};
    chosen.log();
    device = &chosen;
  }
  while (running) reset();  // A finaliser that a reset runs may start a session of its own.
  running = std::make_shared<Session>(language, code_generation, *device, thread_count, random_seed,
                                      compiler::Method{compile_threads, verify_passes}, disk_cache);
  if (const std::shared_ptr<Session> previous = latest.lock()) previous->successor = running;
  latest = running;
}

}  // namespace

Session::Session(const frontend::Options& language, const compiler::Options& code_generation,
                 runtime::Device& device, int thread_count, std::uint64_t random_seed,
                 compiler::Method method, const std::optional<compiler::DiskCache>& disk_cache)
    : language(language),
      device(device),
      modules(device.is_host() ? nullptr : std::make_shared<Modules>()),
      thread_count(thread_count > 0 ? thread_count : runtime::cpu::available_processors()),
      max_extent(language.default_ip == ir::DType::I64 ? std::numeric_limits<std::int64_t>::max()
                                                       : std::numeric_limits<std::int32_t>::max()),
      code_generation_(code_generation),
      method_(method),
      disk_cache_(disk_cache),
      compiler_(code_generation, method, disk_cache),
      random_seed_(random_seed) {}

std::shared_ptr<Session> Session::current() {
  while (!running) nb::module_::import_("lanewise._runtime").attr("ensure_started")();
  return running;
}

std::shared_ptr<Session> Session::current_for(runtime::Device& device) {
  std::shared_ptr<Session> session = current();
  if (&session->device == &device) return session;
  for (const std::shared_ptr<Session>& sibling : session->siblings_) {
    if (&sibling->device == &device) return sibling;
  }
  compiler::Options options = session->code_generation_;
  options.cuda.reset();
  if (cuda::Gpu* gpu = cuda::Gpu::from(device)) {
    const nb::str libdevice(nb::module_::import_("lanewise._cuda").attr("find_libdevice")());
    options = {
        .cuda = {{gpu->card.compute_capability(), cuda::driver_version(), libdevice.c_str()}}};
    gpu->log();
  }
  return session->siblings_.emplace_back(
      std::make_shared<Session>(session->language, options, device, session->thread_count,
                                session->random_seed_, session->method_, session->disk_cache_));
}

std::size_t Session::compile_count() const {
  std::size_t count = compiler_.compile_count();
  for (const std::shared_ptr<Session>& sibling : siblings_) count += sibling->compile_count();
  return count;
}

std::shared_ptr<Session> Session::if_running() { return running; }

std::shared_ptr<const compiler::Executable> Session::compile(const ir::Module& module,
                                                             const SiteTable& sites,
                                                             compiler::Variant variant,
                                                             compiler::History& history) {
  std::shared_ptr<const compiler::Executable> executable;
  try {
    std::atomic<std::uint32_t> cancelled = 0;
    GilRelease gil;
    InterruptWatch interrupts;
    interrupts.start(cancelled);
    gil.release();
    load_libraries(module, !device.is_host());
    const std::shared_lock lock(compiling);
    executable = compiler_.compile(module, variant, history, {&cancelled});
  } catch (const ir::OverLimit& excess) {
    throw excess.located(sites);
  }
  if (!executable) raise_interruption();
  return executable;
}

std::uint64_t Session::next_random_key() {
  return runtime::random_key_for(random_seed_, random_launches_++);
}

SessionMember::SessionMember() : next_(std::exchange(first_member, this)), link_(&first_member) {
  if (next_ != nullptr) next_->link_ = &next_;
}

void SessionMember::leave() {
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
  next_ = nullptr;
  link_ = &next_;
}

void SessionMember::end_all(Session& session) {
  std::vector<std::shared_ptr<void>> remains;
  for (SessionMember* member = first_member; member != nullptr; member = member->next_) {
    if (std::shared_ptr<void> remainder = member->end(session)) {
      remains.push_back(std::move(remainder));
    }
  }
}

void SessionMember::forget_everywhere(const std::shared_ptr<runtime::Buffer>& buffer) {
  std::vector<std::shared_ptr<void>> remains;
  for (SessionMember* member = first_member; member != nullptr; member = member->next_) {
    if (std::shared_ptr<void> remainder = member->forget(buffer)) {
      remains.push_back(std::move(remainder));
    }
  }
}

void bind_session(nb::module_& module) {
  using namespace nb::literals;
  pthread_atfork([] { compiling.lock(); }, [] { compiling.unlock(); },
                 [] { std::construct_at(&compiling); });

  module.def("start", start, nb::kw_only(), "default_fp"_a, "default_ip"_a, "bounds"_a, "debug"_a,
             "fast_math"_a, "short_circuit_operators"_a, "unrolling_limit"_a, "simd_width"_a,
             "always_vectorize"_a, "interpret"_a, "thread_count"_a, "random_seed"_a,
             "compile_threads"_a, "verify_passes"_a, "disk_cache"_a.none(), "gpu"_a.none(),
             "block_size"_a, "libdevice"_a,
             "Begin a session. A `simd_width` or `thread_count` of 0 means the host's.");
  module.def("reset", reset, "End the session, with its arrays and compiled code.");
  module.def("is_running", [] { return running != nullptr; });
  module.def("synchronize", synchronize_all);
  module.def("deliver_last_news", deliver_last_news, "Report what a GPU's kernels have logged.");
  module.def(
      "compile_count", [] { return running ? running->compile_count() : 0; },
      "How many modules this session has turned into code.");
  module.def("live_buffers", runtime::Buffer::live_count);
  module.def("available_processors", runtime::cpu::available_processors);
  module.attr("MAX_THREADS") = runtime::cpu::kMaxThreads;
}

}  // namespace lanewise::python
