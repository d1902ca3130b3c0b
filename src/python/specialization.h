#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "compiler/executable.h"
#include "compiler/options.h"
#include "frontend/translate.h"
#include "python/arguments.h"
#include "python/cuda/caller.h"
#include "python/executables.h"
#include "python/frozen_globals.h"
#include "python/repeat.h"
#include "python/session.h"
#include "runtime/launch.h"

namespace lanewise::python {

class Derivatives;

/// A kernel translated for one key, and the plan by which a call's arguments reach its code.
class Specialization {
 public:
  /// One parameter of the entry function.
  struct Input {
    int argument;         ///< As in `frontend::Binding`.
    nb::handle captured;  ///< Kept alive by this specialisation, or by the arguments of its key.
    std::string name;
    const ir::Type* type;
    bool is_written;
    std::size_t first_word;
    runtime::Footprint footprint{};  ///< If it is captured.
  };

  /// Runs the front end.
  static frontend::Translation translate(nb::handle definition, const Arguments& arguments,
                                         const frontend::ClassifyMember& classify_member,
                                         const Session& session);

  /// `signature` and `arguments` include the translation's members. `signature` and `session` must
  /// outlive this, and it must not be run once one of the arguments' `identities` has died: it does
  /// not keep those alive.
  Specialization(frontend::Translation translation, const Signature& signature,
                 const Arguments& arguments, Session& session);
  Specialization(const Specialization&) = delete;
  Specialization& operator=(const Specialization&) = delete;
  ~Specialization();

  /// Checks what the key leaves open, compiles if it must, launches, and returns Python's result.
  /// Without a `random_key`, it draws the session's next if it needs one.
  nb::object run(const Arguments& arguments, std::optional<std::uint64_t> random_key = {});

  /// Prepares for calls like this one, unless it has done that too often in vain.
  void expect_repeats(const Arguments& arguments, PyObject* const* objects);
  /// Null, with nothing done, unless the call is such a one.
  nb::object run_if_repeat(PyObject* const* objects,
                           std::unordered_set<std::string>& warned_globals);

  /// Whether it holds an address in this memory.
  [[nodiscard]] bool captures(const runtime::Buffer& buffer) const;
  [[nodiscard]] std::string report() const;
  [[nodiscard]] const Executables& executables() const { return executables_; }
  [[nodiscard]] FrozenGlobals& frozen_globals() { return frozen_globals_; }
  int traverse(visitproc visit, void* arg) const;

  // ---- For its derivatives

  Derivatives& derivatives();
  /// What would make a specialisation of a module with the same first parameters and results.
  [[nodiscard]] frontend::Translation translation_for(ir::Module module) const;
  [[nodiscard]] const ir::Module& module() const { return module_; }
  [[nodiscard]] const SiteTable& sites() const { return sites_; }
  [[nodiscard]] const Signature& signature() const { return signature_; }
  [[nodiscard]] Session& session() const { return session_; }
  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }
  [[nodiscard]] const Word* words_of(const Input& captured) const {
    return &initial_block_[captured.first_word];
  }
  [[nodiscard]] std::uint64_t last_random_key() const { return random_key_; }

 private:
  using Block = runtime::SmallVector<Word, 128>;

  /// An argument that the code uses, and its place in the argument block.
  struct Slot {
    std::uint32_t argument;
    std::uint32_t first_word;
    bool is_array;
    bool is_written;
    bool is_twin;
    const ir::Type* type;
  };

  void capture(const frontend::Binding& binding, const ir::Type& type, bool is_written);
  compiler::Variant fill_block(const Arguments& arguments, Word* block) const;
  void announce_writes(const Arguments& arguments) const;
  const Executables::Pointer& executable_for(compiler::Variant variant);
  void launch(const compiler::Executable& executable, const Word* block, Word* results);
  void launch_with_gpu(compiler::Variant variant, const Arguments& arguments, Word* block,
                       Word* results);
  [[nodiscard]] nb::object results_to_python(const Word* words) const;

  const Signature& signature_;
  Session& session_;
  ir::Module module_;
  SiteTable sites_;
  std::string heading_;
  Executables executables_;
  FrozenGlobals frozen_globals_;
  runtime::RecordedSites recorded_sites_;

  std::shared_ptr<const Repeat> repeat_;
  std::uint32_t calls_since_repeat_ = 0;

  std::vector<Slot> slots_;
  bool writes_an_array_ = false;
  bool has_array_slot_ = false;
  mutable runtime::OverlapTest overlaps_;

  // Captured arrays never move, so all that concerns only them is worked out once.
  std::vector<nb::object> captured_;
  std::vector<runtime::Footprint> captured_footprints_;
  std::vector<Word> initial_block_;
  compiler::Variant captured_variant_;
  std::vector<Visitor> captured_visitors_;

  bool involves_gpu_;                      ///< Whatever the arguments are.
  std::unique_ptr<GpuCaller> gpu_caller_;  ///< Null in a session on the CPU.

  std::vector<ir::Type> result_types_;
  std::size_t result_word_count_ = 0;
  bool returns_tuple_;
  nb::object assemble_result_;

  std::uint64_t random_key_ = 0;
  std::vector<Input> inputs_;
  std::unique_ptr<Derivatives> derivatives_;  ///< Null until one is asked for.
};

}  // namespace lanewise::python
