#include "runtime/cuda/streams.h"

#include <algorithm>
#include <utility>

namespace lanewise::runtime::cuda {
namespace {

bool is_done(int status, const char* call) {
  if (status != kNotReady) check(status, call);
  return status == kSuccess;
}

}  // namespace

Event::Event(const Card& card) : card_(card) {
  const Card::Scope scope(card);
  LW_CUDA(cuEventCreate, &handle_, kUntimedEvent);
}

Event::~Event() {
  card_.quietly([&] { LW_CUDA(cuEventDestroy, handle_); });
}

void Event::record(Stream stream) {
  const Card::Scope scope(card_);
  LW_CUDA(cuEventRecord, handle_, stream);
}

void Event::hold_back(Stream stream) const {
  const Card::Scope scope(card_);
  LW_CUDA(cuStreamWaitEvent, stream, handle_, 0);
}

bool Event::is_reached() const {
  const Card::Scope scope(card_);
  return is_done(driver().cuEventQuery(handle_), "cuEventQuery");
}

void Event::synchronize() const {
  const Card::Scope scope(card_);
  LW_CUDA(cuEventSynchronize, handle_);
}

Stream Streams::create() {
  const Card::Scope scope(card_);
  const std::scoped_lock lock(mutex_);
  Stream stream = nullptr;
  LW_CUDA(cuStreamCreate, &stream, kBlockingStream);
  created_.push_back(stream);
  return stream;
}

void Streams::destroy(Stream stream) noexcept {
  card_.quietly([&] {
    const std::scoped_lock lock(mutex_);
    std::erase(created_, stream);
    link_.record(stream);
    link_.hold_back(our_stream());
    LW_CUDA(cuStreamDestroy, stream);
  });
}

bool Streams::is_ordered_by_driver(Stream a, Stream b) const {
  if (a != our_stream()) std::swap(a, b);
  return a == our_stream() && std::ranges::count(created_, b) != 0;
}

void Streams::order(Stream earlier, Stream later) {
  if (earlier == later) return;
  const Card::Scope scope(card_);
  const std::scoped_lock lock(mutex_);
  if (is_ordered_by_driver(earlier, later)) return;
  link_.record(earlier);
  link_.hold_back(later);
}

void Streams::wait(Stream stream) {
  const Card::Scope scope(card_);
  if (stream == our_stream()) {
    // Ours waits for the streams that we created only when it is given something to do.
    const std::scoped_lock lock(mutex_);
    if (!created_.empty()) link_.record(stream);
  }
  LW_CUDA(cuStreamSynchronize, stream);
}

bool Streams::is_capturing(Stream stream) const {
  if (stream == our_stream()) return false;
  const Card::Scope scope(card_);
  int status = kNotCapturing;
  LW_CUDA(cuStreamIsCapturing, stream, &status);
  return status != kNotCapturing;
}

void Streams::hold(Stream stream, Held held) {
  const Card::Scope scope(card_);
  const std::scoped_lock lock(mutex_);
  if (spare_events_.empty()) spare_events_.push_back(std::make_unique<Event>(card_));
  spare_events_.back()->record(stream);
  holdings_.push_back({std::move(spare_events_.back()), std::move(held)});
  spare_events_.pop_back();
}

bool Streams::is_idle() {
  const Card::Scope scope(card_);
  const std::scoped_lock lock(mutex_);
  return created_.empty() && is_done(driver().cuStreamQuery(our_stream()), "cuStreamQuery");
}

std::vector<Streams::Held> Streams::take_finished() {
  std::vector<Held> finished;
  if (is_inherited()) return finished;
  const std::scoped_lock lock(mutex_);
  while (!holdings_.empty() && holdings_.front().end->is_reached()) {
    spare_events_.push_back(std::move(holdings_.front().end));
    finished.push_back(std::move(holdings_.front().held));
    holdings_.pop_front();
  }
  return finished;
}

}  // namespace lanewise::runtime::cuda
