#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "python/cuda/caller.h"
#include "python/executables.h"
#include "python/native/reading.h"
#include "python/native/results.h"
#include "python/session.h"

namespace lanewise::python::native {

/// Mirrors the names that `lw.native` takes.
enum class Target : std::uint8_t { Automatic, None, Sequential, Threads, Cuda };

/// How a call's inputs compare with what a variant was translated for.
enum class Fit : std::uint8_t {
  Fits,
  OtherTypes,
  OtherSizes,
  OtherOverlap,
  OtherWritability,
  Stale
};

/// A native function, translated for inputs of certain types that meet certain guards.
class Variant : public std::enable_shared_from_this<Variant> {
 public:
  Variant(nb::handle definition, std::span<PyObject* const> arguments,
          const numpy::Settings& settings, Target target);
  /// The reverse pass of another.
  Variant(const Variant& primal, std::span<PyObject* const> arguments);

  /// Reads the inputs as far as is needed to tell.
  Fit read(Reading& reading) const;
  /// These take a reading that fits.
  /// `adapt`, unless it is null, gets each number or array of the result, and replaces it.
  nb::object run(Reading& reading, nb::handle adapt = {});
  /// Runs it as a node of PyTorch's graph.
  nb::object run_tracked(Reading& reading);
  void compile(const Reading& reading) { executable_for(reading); }
  [[nodiscard]] nb::object return_shape(const Reading& reading) const;

  [[nodiscard]] const numpy::Settings& settings() const { return settings_; }
  [[nodiscard]] std::string report() const;
  int traverse(visitproc visit, void* arg) const;

 private:
  /// Fills `inputs_`.
  numpy::Translation differentiate(const Variant& primal, std::span<PyObject* const> arguments);
  void reverse(const nb::tuple& arguments);
  void prepare_calls(Target target);
  void choose_device(Target target);
  [[nodiscard]] std::string context_of(const Expectation& input) const;
  const Executables::Pointer& executable_for(const Reading& reading);
  void announce_writes(const Reading& reading) const;
  void launch(Reading& reading, Results& results);
  void launch_on_gpu(Reading& reading, Results& results);
  void write_back(const Reading& reading, Results& results, bool has_failed) const;

  numpy::Settings settings_;
  std::vector<Expectation> inputs_;
  numpy::Translation translation_;
  Signature signature_;  ///< Only its name, and whether staging has been warned of.
  runtime::RecordedSites recorded_sites_;
  std::shared_ptr<Session> session_;
  std::unique_ptr<GpuCaller> gpu_caller_;  ///< Null on the CPU.
  Target target_ = Target::Automatic;
  std::vector<std::shared_ptr<Variant>> reverses_;
  int thread_count_ = 1;
  int like_ = -1;                     ///< As for `Results`.
  std::uint64_t written_inputs_ = 0;  ///< A bit for each of the first 64.
  bool writes_an_array_ = false;
  bool has_journals_ = false;
  bool may_raise_ = false;
  std::size_t result_word_count_ = 0;
  Executables executables_{translation_.milliseconds};
};

}  // namespace lanewise::python::native
