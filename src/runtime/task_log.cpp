#include "runtime/task_log.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace lanewise::runtime {
namespace {

thread_local TaskLog* innermost = nullptr;
/// Spares a program that never profiles the call that finds a thread's variable.
std::atomic<bool> is_ever_used = false;

}  // namespace

TaskLog::TaskLog() : outer_(std::exchange(innermost, this)) { is_ever_used = true; }

TaskLog::~TaskLog() { innermost = outer_; }

TaskLog* TaskLog::current() {
  return is_ever_used.load(std::memory_order_relaxed) ? innermost : nullptr;
}

void TaskLog::locate(const SiteTable& sites) {
  TaskLog* log = current();
  if (log == nullptr) return;
  for (auto& [site, times] : log->tasks_) {
    if (site < sites.size() && sites[site].span.text) times.position = sites[site].span.position();
  }
}

void TaskLog::add(Site site, double milliseconds) {
  Times& times = tasks_[site];
  ++times.count;
  times.total += milliseconds;
  times.min = std::min(times.min, milliseconds);
  times.max = std::max(times.max, milliseconds);
}

}  // namespace lanewise::runtime
