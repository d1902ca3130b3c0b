// A launch on a GPU returns before its tasks run. What they print, and their faults, reach the
// user at the next synchronisation.
#pragma once

#include <memory>

#include "runtime/cuda/gpu.h"
#include "runtime/launch.h"
#include "support/source.h"

namespace lanewise::python {

namespace cuda = runtime::cuda;

class Session;

/// Explains the records of one specialisation's code, even after the specialisation has gone.
class Reporter final : public cuda::Author {
 public:
  Reporter(cuda::Gpu& gpu, std::shared_ptr<const abi::DeviceCode> code, SiteTable sites);

  /// As `python::deliver`.
  void deliver(const runtime::Outcome& outcome, Session& session);
  [[nodiscard]] runtime::RecordedSites& recorded() { return recorded_; }

 private:
  cuda::Gpu& gpu_;
  SiteTable sites_;
  runtime::RecordedSites recorded_;
};

/// Lets go of the arguments and imports whose work is over. May run Python code.
void drop_finished(cuda::Gpu& gpu);

/// Returns what memory it can, once a session has ended. Ignores a GPU that has failed.
void tidy(cuda::Gpu& gpu);

/// Delivers all that is in the log, and then throws the first error that it held.
void deliver_news(cuda::Gpu& gpu);

/// Waits for the stream without the GIL, and then does `drop_finished` and `deliver_news`.
void synchronize(cuda::Gpu& gpu, cuda::Stream stream = cuda::our_stream());

}  // namespace lanewise::python
