#include "runtime/pools.h"

#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

namespace lanewise::runtime {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<const void*, Pool> by_end;
};

/// It is never destroyed, since a buffer may outlive every static object.
Registry& registry() {
  static Registry* const only = [] {
    const auto unlock = [] { registry().mutex.unlock(); };
    pthread_atfork([] { registry().mutex.lock(); }, unlock, unlock);
    return new Registry();
  }();
  return *only;
}

}  // namespace

std::byte* Pool::used_end() const {
  const std::int64_t highest = std::atomic_ref(*highest_slot).load(std::memory_order_relaxed);
  return start + (static_cast<std::size_t>(highest + 1) * slot_bytes);
}

std::shared_ptr<Buffer> make_pool(std::shared_ptr<Buffer> memory, std::size_t slot_bytes,
                                  std::shared_ptr<Buffer> ledger, std::size_t counter) {
  const Buffer& whole = *memory;
  const std::byte* end = whole.data() + whole.size();
  const Pool pool{whole.data(), slot_bytes,
                  reinterpret_cast<std::int64_t*>(ledger->data() + counter)};
  auto forget = [end, kept = std::pair(std::move(memory), std::move(ledger))] {
    const std::scoped_lock lock(registry().mutex);
    registry().by_end.erase(end);
  };
  auto buffer =
      std::make_shared<Buffer>(whole.device(), whole.data(), whole.size(), std::move(forget));
  const std::scoped_lock lock(registry().mutex);
  registry().by_end.emplace(end, pool);
  return buffer;
}

std::optional<Pool> find_pool(const void* address) {
  Registry& pools = registry();
  const std::scoped_lock lock(pools.mutex);
  const auto next = pools.by_end.upper_bound(address);
  if (next == pools.by_end.end() || address < next->second.start) return std::nullopt;
  return next->second;
}

}  // namespace lanewise::runtime
