// What device code and the runtime agree on.
//
// The host program is CPU code as ever, but never touches an array or the frame except through
// `Services::fetch`. It launches each task with a box of one axis, from 0 to the number of
// iterations, and no reductions; the runtime only has to queue it. Threads stride over the
// iterations, so any number of blocks is right, provided that each has `Task::block_size` threads.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "support/source.h"
#include "support/word.h"

namespace lanewise::abi {

/// The end of the box when only the device knows the number of iterations.
inline constexpr std::int64_t kUnknownCount = std::numeric_limits<std::int64_t>::max();

/// Where threads leave what the host must tell the user. It lives in device memory, and `capacity`
/// words follow it. A record is two words, the launch's `tag` and the number of a `DeviceMessage`,
/// and then that message's values.
struct DeviceLog {
  /// Words claimed so far. A record that would pass the capacity is dropped, and sets the first
  /// word that it claimed to 0 if that is within the capacity. Tags are never 0.
  Word used;
  Word capacity;
  /// The tag of the last launch that failed a check or a fatal guard. Its remaining work ends.
  Word failed_tag;
  /// The record of the first such failure, kept apart so that printing cannot crowd it out. The
  /// first word is claimed by compare-and-swap from 0; values that do not fit are left out.
  Word failure[64];  // NOLINT(*-avoid-c-arrays)
};

/// The start of a device kernel's one parameter. The task's argument block follows it, or a
/// device pointer to that block if it has more than `kMaxDirectWords`.
struct DeviceContext {
  DeviceLog* log;
  /// In mapped host memory. Set to 1 with each record, so a clean log never has to be copied.
  std::uint32_t* has_news;
  /// A flag for each message, zero at first. A skipped access is logged only when it sets its flag.
  std::uint32_t* reported;
  Word tag;  ///< Distinct for each call of a kernel.
  Word random_key;
};

/// Every card takes 4 KiB of parameters.
inline constexpr int kMaxDirectWords = (4096 - sizeof(DeviceContext)) / sizeof(Word);

struct DeviceMessage {
  enum class Kind : std::uint8_t { Print, FailedCheck, OutOfBounds };

  Kind kind = Kind::Print;
  Site site = kNoSite;
  int value_count = 0;  ///< For an access, those of its `Subscript`s.
  std::string format;   ///< As for `format_words`; empty for an access.
  bool is_component = false;
  bool is_fatal = false;  ///< Its record goes to `DeviceLog::failure`.
};

struct DeviceCode {
  std::string ptx;
  /// If there are none, the code uses nothing of the context but `random_key`.
  std::vector<DeviceMessage> messages;
  /// The stack that each thread must have for recursion, beyond its task's own frame; often zero.
  int stack_bytes = 0;
};

}  // namespace lanewise::abi
