// How what threads print, and their faults, reach the host. `device_abi.h` has the format.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/cuda/card.h"
#include "runtime/cuda/pool.h"
#include "runtime/device.h"
#include "runtime/device_abi.h"
#include "runtime/launch_abi.h"

namespace lanewise::runtime::cuda {

/// Device code in one use, to which records are traced by their tag. Whoever explains them to the
/// user derives from this, to add what it knows of the source.
class Author {
 public:
  Author(Device& gpu, std::shared_ptr<const abi::DeviceCode> code);
  Author(const Author&) = delete;
  Author& operator=(const Author&) = delete;
  virtual ~Author();

  [[nodiscard]] const std::vector<abi::DeviceMessage>& messages() const { return code_->messages; }
  [[nodiscard]] bool prints() const { return prints_; }
  /// Lets accesses that were logged be logged again. Needs the card's `Scope`.
  void rearm() const;

 private:
  friend class Log;

  [[nodiscard]] std::size_t flag_bytes() const { return messages().size() * sizeof(std::uint32_t); }

  Device& gpu_;
  std::shared_ptr<const abi::DeviceCode> code_;
  std::byte* reported_;
  bool prints_;
  std::uint32_t number_ = 0;
  std::atomic<std::uint32_t> calls_ = 0;
};

struct Record {
  std::shared_ptr<Author> author;
  Word tag = 0;
  const abi::DeviceMessage* message = nullptr;
  std::vector<Word> values;

  /// Makes the call that CPU code would have made in its place.
  void replay(const abi::Services& services, abi::Context& context) const;
};

/// A card's log. Every call but `abandon` needs its `Scope`.
class Log {
 public:
  /// What was read from the card, oldest first.
  struct News {
    std::vector<Record> records;
    bool has_overflowed = false;
  };

  Log(const Card& card, Pool& pool);

  void enroll(const std::shared_ptr<Author>& author);
  /// The author will launch no more, so it is dropped once its last records are read.
  void abandon(const Author& author) noexcept;
  /// With a fresh tag.
  [[nodiscard]] abi::DeviceContext context_for(Author& author) const;

  /// Hold this while queueing a kernel that may write to the log.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

  /// Keeps one call's records from `take_all` until `release`, because that call will ask for them.
  void reserve(Word tag);
  void release(Word tag);

  /// One call's records so far. Wait for its stream first.
  [[nodiscard]] std::vector<Record> take(Word tag);
  /// The records that are not reserved. Wait for our stream first.
  [[nodiscard]] News take_all();

 private:
  void read();
  /// Adds the first record to `unread_`, and returns the words that follow it.
  std::span<const Word> parse(std::span<const Word> words);

  abi::DeviceLog* log_;
  std::uint32_t* has_news_ = nullptr;
  Address has_news_on_card_ = 0;

  std::mutex mutex_;
  std::unordered_map<std::uint32_t, std::shared_ptr<Author>> authors_;
  std::uint32_t last_number_ = 0;
  std::vector<std::uint32_t> abandoned_;
  std::vector<Word> reserved_;
  News unread_;
};

}  // namespace lanewise::runtime::cuda
