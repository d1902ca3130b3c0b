#include "python/cuda/news.h"

#include <algorithm>
#include <exception>
#include <span>
#include <utility>

#include "python/errors.h"
#include "python/gil.h"
#include "python/outcome.h"
#include "python/session.h"
#include "runtime/cpu/cpu_device.h"

namespace lanewise::python {
namespace {

/// The records are of one call.
void deliver_call(std::span<const cuda::Record> records, Session& session) {
  auto& reporter = static_cast<Reporter&>(*records[0].author);
  runtime::Launch launch(runtime::cpu::device(), 1, reporter.recorded(), 0);
  for (const cuda::Record& record : records) record.replay(*launch.services, launch);
  if (const runtime::Outcome* outcome = launch.outcome()) reporter.deliver(*outcome, session);
}

}  // namespace

Reporter::Reporter(cuda::Gpu& gpu, std::shared_ptr<const abi::DeviceCode> code, SiteTable sites)
    : Author(gpu, std::move(code)), gpu_(gpu), sites_(std::move(sites)), recorded_(sites_.size()) {}

void Reporter::deliver(const runtime::Outcome& outcome, Session& session) {
  try {
    python::deliver(outcome, sites_, recorded_, session);
  } catch (const std::exception&) {
    gpu_.card.quietly([&] { rearm(); });
    throw;
  }
}

void drop_finished(cuda::Gpu& gpu) { gpu.streams.take_finished().clear(); }

void tidy(cuda::Gpu& gpu) {
  gpu.card.quietly([&] {
    gpu.pool.drain();
    drop_finished(gpu);
  });
}

void deliver_news(cuda::Gpu& gpu) {
  const std::shared_ptr<Session> session = Session::if_running();
  if (!session || &session->device != &gpu) return;
  cuda::Log::News news;
  without_gil([&] {
    const cuda::Card::Scope scope(gpu.card);
    news = gpu.log().take_all();
  });
  std::exception_ptr first_error;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const std::exception&) {
      if (!first_error) first_error = std::current_exception();
    }
  };
  for (auto first = news.records.begin(); first != news.records.end();) {
    const auto last = std::find_if(first, news.records.end(), [&](const cuda::Record& record) {
      return record.tag != first->tag;
    });
    attempt([&] { deliver_call({first, last}, *session); });
    first = last;
  }
  if (news.has_overflowed) {
    attempt([] {
      warn(errors().warning,
           "kernels printed more than the GPU's log of 8 MiB holds, so some of it is lost");
    });
  }
  if (first_error) std::rethrow_exception(first_error);
}

void synchronize(cuda::Gpu& gpu, cuda::Stream stream) {
  without_gil([&] { gpu.streams.wait(stream); });
  drop_finished(gpu);
  deliver_news(gpu);
}

}  // namespace lanewise::python
