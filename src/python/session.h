#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "compiler/compiler.h"
#include "frontend/translate.h"
#include "runtime/buffer.h"
#include "runtime/device.h"

namespace lanewise::python {

class Modules;

/// What lasts from `lw.init` to `lw.reset`, and beyond that for as long as a call that began in it
/// is running. It needs the GIL.
class Session {
 public:
  Session(const frontend::Options& language, const compiler::Options& code_generation,
          runtime::Device& device, int thread_count, std::uint64_t random_seed,
          compiler::Method method, const std::optional<compiler::DiskCache>& disk_cache);

  /// Starts one with the default options if none is running.
  static std::shared_ptr<Session> current();
  /// Null if none is.
  static std::shared_ptr<Session> if_running();

  /// The current session if it is on that device, and otherwise one like it that is. Native
  /// functions run where their arguments are, whatever `lw.init` chose for kernels.
  static std::shared_ptr<Session> current_for(runtime::Device& device);

  /// Lets other threads run meanwhile. Throws `nb::python_error` if Ctrl-C ends it.
  std::shared_ptr<const compiler::Executable> compile(const ir::Module& module,
                                                      const SiteTable& sites,
                                                      compiler::Variant variant,
                                                      compiler::History& history);
  [[nodiscard]] std::size_t compile_count() const;
  std::uint64_t next_random_key();

  const frontend::Options language;
  runtime::Device& device;
  const std::shared_ptr<Modules> modules;  ///< Null on the CPU.
  const int thread_count;
  /// The largest index or extent that a kernel can hold.
  const std::int64_t max_extent;
  /// The source lines that have had their `OutOfBoundsWarning`.
  std::unordered_set<std::string> warned_lines;
  /// The memory of the arrays that a reset ended, which another thread's kernel may still be using.
  std::vector<std::shared_ptr<runtime::Buffer>> retired_buffers;
  /// Set if this one is still in use when the next starts. A call that began here may go on to
  /// read the next one's arrays, whose memory must then last as long.
  std::shared_ptr<Session> successor;

 private:
  compiler::Options code_generation_;
  compiler::Method method_;
  std::optional<compiler::DiskCache> disk_cache_;
  std::vector<std::shared_ptr<Session>> siblings_;
  compiler::Compiler compiler_;
  std::uint64_t random_seed_;
  std::uint64_t random_launches_ = 0;
};

/// Something that a reset ends. Needs the GIL.
class SessionMember {
 public:
  SessionMember();
  SessionMember(const SessionMember&) = delete;
  SessionMember& operator=(const SessionMember&) = delete;

  /// Ends every member. Their Python objects are dropped only once all have ended, because
  /// dropping one can run any code.
  static void end_all(Session& session);
  /// Makes every member drop the addresses in `buffer` that it holds, so that it can be freed.
  static void forget_everywhere(const std::shared_ptr<runtime::Buffer>& buffer);

 protected:
  ~SessionMember() { leave(); }

  /// Call this first in a destructor that can run Python code, which might reset.
  void leave();

  /// Returns whatever must be dropped later. Runs no Python code.
  virtual std::shared_ptr<void> end(Session& session) = 0;
  /// Returns and runs as `end` does.
  virtual std::shared_ptr<void> forget(const std::shared_ptr<runtime::Buffer>& /*buffer*/) {
    return nullptr;
  }

 private:
  SessionMember* next_;
  SessionMember** link_;  ///< The pointer that points here.
};

}  // namespace lanewise::python
