#include "python/cuda/caller.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include "python/cuda/modules.h"
#include "python/errors.h"
#include "python/gil.h"
#include "python/python_launch.h"
#include "runtime/cpu/cpu_device.h"
#include "runtime/cuda/launch.h"

namespace lanewise::python {
namespace {

cuda::Stream stream_of(const StreamOffer& offer) { return cuda::stream_from(offer.handle); }

/// The stream that a call runs on, and the others that have work on its arrays.
struct Route {
  Route(cuda::Gpu& gpu, std::span<const StreamOffer> offers) {
    const auto is_choice = [&](const StreamOffer& offer) {
      return offer.is_current && cuda::Gpu::from(*offer.device) == &gpu;
    };
    if (const auto choice = std::ranges::find_if(offers, is_choice); choice != offers.end()) {
      stream = stream_of(*choice);
    }
    involve(cuda::our_stream());
    for (const StreamOffer& offer : offers) {
      if (cuda::Gpu::from(*offer.device) == &gpu) involve(stream_of(offer));
    }
  }

  void involve(cuda::Stream other) {
    if (other != stream && std::ranges::count(involved, other) == 0) involved.push_back(other);
  }

  cuda::Stream stream = cuda::our_stream();
  std::vector<cuda::Stream> involved;
};

/// Waits for the work that the call's arrays have on any GPU but `own`.
void wait_for_other_gpus(const GpuCall& call, const cuda::Gpu* own) {
  std::vector<cuda::Gpu*> gpus;
  for (const Visitor& visitor : call.visitors) {
    cuda::Gpu* gpu = cuda::Gpu::from(*visitor.device);
    if (gpu != nullptr && gpu != own && std::ranges::count(gpus, gpu) == 0) gpus.push_back(gpu);
  }
  for (cuda::Gpu* gpu : gpus) {
    for (const StreamOffer& offer : call.offers) {
      if (cuda::Gpu::from(*offer.device) != gpu) continue;
      if (gpu->streams.is_capturing(stream_of(offer))) {
        throw Error(errors().runtime,
                    fmt::format("{}() does not run on cuda:{}, so a CUDA graph cannot capture it",
                                call.signature.kernel_name, gpu->card.ordinal()));
      }
      gpu->streams.order(stream_of(offer), cuda::our_stream());
    }
    synchronize(*gpu);
  }
}

/// Whichever way `work` ends, `afterwards` runs. The first exception is thrown.
template <typename Work, typename Afterwards>
void with_sequel(const Work& work, const Afterwards& afterwards) {
  std::exception_ptr error;
  try {
    work();
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  try {
    afterwards();
  } catch (const std::exception&) {
    if (!error) throw;
  }
  if (error) std::rethrow_exception(error);
}

/// Null if the call need not wait at its end.
const char* reason_to_wait(const GpuCall& call, const Reporter& reporter, const Session& session) {
  if (call.returns_values) return "it returns a value";
  if (call.reports_faults) return "it may raise an exception";
  if (reporter.prints()) return "it prints";
  return session.language.debug ? "debug=True makes it wait" : nullptr;
}

}  // namespace

GpuCaller::GpuCaller(Session& session, const SiteTable& sites)
    : session_(session), gpu_(*cuda::Gpu::from(session.device)), sites_(sites) {}

GpuCaller::~GpuCaller() {
  for (const auto& [executable, loaded] : loaded_) {
    if (!loaded.is_in_graph && !cuda::is_inherited()) gpu_.log().abandon(*loaded.reporter);
  }
}

GpuCaller::Loaded& GpuCaller::load(const std::shared_ptr<const compiler::Executable>& executable) {
  if (const auto found = loaded_.find(executable.get()); found != loaded_.end()) {
    return found->second;
  }
  cuda::Module* module = nullptr;
  without_gil([&] { module = session_.modules->load(gpu_.card, executable); });
  if (!loaded_.contains(executable.get())) {  // Another thread may have got there meanwhile.
    const auto reporter = std::make_shared<Reporter>(
        gpu_, std::shared_ptr<const abi::DeviceCode>(executable, &executable->device_code), sites_);
    gpu_.log().enroll(reporter);
    loaded_[executable.get()] = {module, reporter};
  }
  return loaded_[executable.get()];
}

void GpuCaller::call(const std::shared_ptr<const compiler::Executable>& executable, GpuCall call) {
  cuda::driver();  // After a fork this throws, before any lock of the parent's is touched.
  const Route route(gpu_, call.offers);
  const bool is_captured = gpu_.streams.is_capturing(route.stream);
  Placement placement(gpu_, call.visitors, call.block, call.signature, is_captured);
  Loaded& loaded = load(executable);
  Reporter& reporter = *loaded.reporter;
  const char* const reason = reason_to_wait(call, reporter, session_);
  if (is_captured && (reason != nullptr || executable->uses_random)) {
    throw Error(
        errors().runtime,
        fmt::format("a CUDA graph cannot capture {}(): {}", call.signature.kernel_name,
                    reason != nullptr ? reason : "each replay would repeat its random numbers"));
  }
  // Its flags were zeroed on our stream, which a graph cannot wait for.
  if (is_captured && !std::exchange(loaded.is_in_graph, true)) gpu_.synchronize();
  wait_for_other_gpus(call, &gpu_);
  if (placement.has_copies()) without_gil([&] { placement.copy_in(call.block); });

  std::optional<runtime::Outcome> outcome;
  bool has_waited = false;
  bool is_cancelled = false;
  {
    PythonLaunch<cuda::Launch> launch(
        cuda::Plan{gpu_, loaded.module, reporter, route.stream, route.involved, is_captured},
        reporter.recorded(), executable->frame_bytes);
    launch.random_key = call.random_key;
    launch.run([&] {
      launch.start(*executable, call.block, call.results);
      if (reason != nullptr || placement.has_copies()) launch.wait();
    });
    has_waited = launch.has_waited();
    is_cancelled = launch.is_cancelled();
    if (launch.outcome() != nullptr) outcome = *launch.outcome();
    // A graph's replays are beyond our sight, so its arguments are its owner's to keep.
    if (!call.owners.empty() && !is_captured) {
      gpu_.streams.hold(route.stream,
                        std::make_shared<std::vector<nb::object>>(std::move(call.owners)));
    }
    if (call.claim_results) call.claim_results(launch);
    launch.finish();
  }
  if (placement.has_copies()) without_gil([&] { placement.copy_back(); });
  if (!is_captured) drop_finished(gpu_);

  with_sequel(
      [&] {
        if (has_waited) deliver_news(gpu_);
      },
      [&] {
        if (outcome) reporter.deliver(*outcome, session_);
      });
  if (is_cancelled) raise_interruption();
}

void call_on_host(const GpuCall& call, const std::function<void()>& launch) {
  Placement placement(runtime::cpu::device(), call.visitors, call.block, call.signature,
                      /*is_captured=*/false);
  wait_for_other_gpus(call, nullptr);
  without_gil([&] { placement.copy_in(call.block); });
  // A kernel that fails has still made its writes so far.
  with_sequel(launch, [&] { without_gil([&] { placement.copy_back(); }); });
}

}  // namespace lanewise::python
