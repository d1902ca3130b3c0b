#include "python/native/variant.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ir/effects.h"
#include "python/devices.h"
#include "python/errors.h"
#include "python/key.h"
#include "python/native/numpy_objects.h"
#include "python/outcome.h"
#include "python/python_launch.h"
#include "python/torch.h"
#include "runtime/cpu/cpu_device.h"
#include "support/stopwatch.h"

namespace lanewise::python::native {
namespace {

using Kind = Expectation::Kind;

numpy::Translation translate(nb::handle definition, std::span<PyObject* const> arguments,
                             const numpy::Settings& settings, std::vector<Expectation>& inputs) {
  Stopwatch watch;
  Reading reading(arguments.data());
  const auto describe = [&](const numpy::Input& input, nb::handle object) {
    const std::size_t first_word = reading.block.size();
    try {
      inputs.push_back(reading.examine(input, object));
    } catch (Error& error) {
      error.prepend(
          fmt::format("'{}' in {}(): ", input.path, nb::str(definition.attr("name")).c_str()));
      throw;
    }
    const std::span words = reading.block.span().subspan(first_word);
    const Expectation& found = inputs.back();
    return numpy::Description{found.kind,
                              found.ir_type,
                              found.is_weak,
                              {words.begin(), words.end()},
                              found.device != nullptr && !found.device->is_host()};
  };
  numpy::Translation translation = numpy::translate(definition, arguments, settings, describe);
  translation.milliseconds = watch.lap();
  return translation;
}

bool has_other_items(nb::handle container, nb::handle copy) {
  if (nb::len(container) != nb::len(copy)) return true;
  if (PyList_Check(copy.ptr())) {
    PyObject** items = PySequence_Fast_ITEMS(copy.ptr());
    return !std::equal(items, items + nb::len(copy), PySequence_Fast_ITEMS(container.ptr()));
  }
  for (const auto [key, value] : nb::borrow<nb::dict>(copy)) {
    if (!value.is(PyDict_GetItem(container.ptr(), key.ptr()))) return true;
  }
  return false;
}

bool has_changed(const numpy::Watch& watch) {
  if (!watch.key.is_valid() && !PyCell_Check(watch.holder.ptr())) [[unlikely]] {
    return has_other_items(watch.holder, watch.value);
  }
  PyObject* now = watch.key.is_valid() ? PyDict_GetItem(watch.holder.ptr(), watch.key.ptr())
                                       : PyCell_GET(watch.holder.ptr());
  if (watch.value.is(now)) [[likely]] {
    return false;
  }
  return now == nullptr || !is_same_static_value(watch.value, now);
}

}  // namespace

Variant::Variant(nb::handle definition, std::span<PyObject* const> arguments,
                 const numpy::Settings& settings, Target target)
    : settings_(settings),
      translation_(translate(definition, arguments, settings, inputs_)),
      signature_(nb::str(definition.attr("name")).c_str(), {}),
      recorded_sites_(translation_.sites.size()) {
  prepare_calls(target);
}

void Variant::prepare_calls(Target target) {
  target_ = target;
  const ir::Function& entry = translation_.module.entry();
  const std::vector<bool> is_written = ir::written_parameters(translation_.module);
  for (std::size_t parameter = 0; Expectation& input : inputs_) {
    if (input.kind != Kind::Number && input.kind != Kind::Array) continue;
    input.is_written = is_written[parameter++];
    has_journals_ |= input.is_journal();
    writes_an_array_ |= input.is_written && !input.is_journal();
    const auto position = &input - inputs_.data();
    if (input.is_written && position < 64) written_inputs_ |= std::uint64_t{1} << position;
  }
  for (const ir::Value* result : entry.body().yields)
    result_word_count_ += word_count(result->type);
  may_raise_ = contains(entry.body(), ir::Opcode::Check);
  choose_device(target);
}

void Variant::choose_device(Target target) {
  nb::list arrays;
  for (const Expectation& input : inputs_) {
    if (input.kind != Kind::Array || input.is_journal()) continue;
    const bool is_constant = input.input.source == numpy::Input::Source::Captured;
    if (is_constant && input.reader.read == nullptr) continue;
    const dlpack::Location place = location_of(*input.device);
    arrays.append(nb::make_tuple(input.input.path.c_str(), input.type,
                                 input.device->is_host() ? -1 : place.id));
    if (like_ < 0 && input.reader.read != nullptr)
      like_ = static_cast<int>(&input - inputs_.data());
  }
  const int gpu = nb::cast<int>(
      boundary("choose_device")(signature_.kernel_name.c_str(), static_cast<int>(target), arrays));
  session_ = Session::current_for(gpu < 0 ? runtime::cpu::device() : cuda::Gpu::get(gpu));
  if (gpu >= 0) gpu_caller_ = std::make_unique<GpuCaller>(*session_, translation_.sites);
  if (target != Target::None && target != Target::Sequential)
    thread_count_ = session_->thread_count;
}

std::string Variant::context_of(const Expectation& input) const {
  return fmt::format("'{}' in {}(): ", input.input.path, signature_.kernel_name);
}

Fit Variant::read(Reading& reading) const {
  for (const Expectation& input : inputs_) {
    try {
      if (!reading.read(input, inputs_)) return Fit::OtherTypes;
    } catch (Error& error) {
      error.prepend(context_of(input));
      throw;
    }
  }
  if (std::ranges::any_of(translation_.watches, has_changed)) return Fit::Stale;
  if (!translation_.guards.empty()) {
    runtime::SmallVector<Word, 256> values(translation_.formula.size());
    if (!translation_.formula.evaluate(reading.block.data(), values.data())) return Fit::OtherSizes;
    Fit fit = Fit::Fits;
    for (const numpy::Guard& guard : translation_.guards) {
      if (guard.passes(values.data())) continue;
      if (guard.is_essential) return Fit::OtherTypes;
      fit = Fit::OtherSizes;
    }
    if (fit != Fit::Fits) return fit;
  }
  reading.read_only_inputs &= written_inputs_ | settings_.read_only_inputs;
  if (reading.read_only_inputs != settings_.read_only_inputs) return Fit::OtherWritability;
  if (!writes_an_array_) return Fit::Fits;
  runtime::SmallVector<runtime::Footprint, 16> footprints;
  for (const ArrayInput& array : reading.arrays.span()) footprints.push_back(array.footprint);
  reading.overlaps = runtime::any_written_overlaps(footprints.span());
  reading.overlaps_itself =
      reading.overlaps && std::ranges::any_of(footprints.span(), [](const auto& footprint) {
        return footprint.is_written && footprint.overlaps_itself;
      });
  const bool fits = reading.overlaps == settings_.arguments_overlap &&
                    reading.overlaps_itself == settings_.argument_overlaps_itself;
  return fits ? Fit::Fits : Fit::OtherOverlap;
}

const Executables::Pointer& Variant::executable_for(const Reading& reading) {
  const bool huge = std::ranges::any_of(reading.arrays.span(), [&](const ArrayInput& array) {
    return is_huge(array.footprint, inputs_[array.input].layout.dtype);
  });
  return executables_.get({settings_.arguments_overlap, huge}, *session_, translation_.module,
                          translation_.sites, signature_.kernel_name);
}

void Variant::announce_writes(const Reading& reading) const {
  runtime::SmallVector<PyObject*, 16> tensors;
  for (const ArrayInput& array : reading.arrays.span()) {
    if (!array.footprint.is_written) continue;
    // Other libraries have no flag to say that a broadcast array must not be written.
    if (array.read_only || (array.footprint.is_broadcast &&
                            inputs_[array.input].reader.read != nullptr)) [[unlikely]] {
      throw Error(PyExc_ValueError,
                  context_of(inputs_[array.input]) + "assignment destination is read-only");
    }
    if (array.is_versioned) tensors.push_back(reading.objects[array.input]);
  }
  if (tensors.size() != 0) raise_versions(tensors.span());
}

void Variant::launch(Reading& reading, Results& results) {
  const compiler::Executable& executable = *executable_for(reading);
  PythonLaunch<runtime::Launch> launch(session_->device, thread_count_, recorded_sites_,
                                       executable.frame_bytes);
  launch.run([&] { launch.start(executable, reading.block.data(), results.words.data()); });
  results.claim(launch);
  if (const runtime::Outcome* outcome = launch.outcome()) {
    deliver(*outcome, translation_.sites, recorded_sites_, *session_);
  }
  if (launch.is_cancelled()) raise_interruption();
}

[[gnu::noinline]] void Variant::launch_on_gpu(Reading& reading, Results& results) {
  const ir::Values& yields = translation_.module.entry().body().yields;
  const auto is_number = [](const ir::Value* value) { return value->type.is_numeric(); };
  GpuCall call{signature_, reading.block.data(), results.words.data(),
               std::ranges::any_of(yields, is_number)};
  call.claim_results = [&](runtime::Launch& launch) { results.claim(launch); };
  call.reports_faults = may_raise_;
  std::ranges::copy(reading.loans.streams.span(), std::back_inserter(call.offers));
  bool stages_arguments = false;
  for (const ArrayInput& array : reading.arrays.span()) {
    const Expectation& input = inputs_[array.input];
    runtime::Device* device = input.is_journal() ? &runtime::cpu::device() : input.device;
    if (device != &session_->device) {
      call.visitors.push_back(
          {device, &input.ir_type.array(), array.first_word, input.is_written, context_of(input)});
      stages_arguments |=
          !input.is_journal() && input.input.source != numpy::Input::Source::Captured;
    }
    if (!device->is_host()) call.owners.push_back(nb::borrow(array.owner));
  }
  if (!stages_arguments) *signature_.has_warned_of_staging = true;
  gpu_caller_->call(executable_for(reading), std::move(call));
}

void Variant::write_back(const Reading& reading, Results& results, bool has_failed) const {
  std::map<int, nb::object> arrays;
  for (const auto& [position, layout] : translation_.rebound) {
    if (!has_failed) arrays[position] = results.next(layout);
  }
  const Word* journal = reading.journals.data();
  for (int position = 0; position < std::ssize(inputs_); ++position) {
    if (!inputs_[position].is_journal()) continue;
    const auto kind = static_cast<numpy::Journal>(journal[0]);
    nb::object value;
    if (kind == numpy::Journal::Number)
      value = make_number(static_cast<int>(journal[1]), journal + 2);
    if (kind == numpy::Journal::Array)
      value = has_failed ? results.salvage(journal) : arrays[position];
    const numpy::Input& input = inputs_[position].input;
    if (value.is_valid()) nb::setattr(reading.objects[input.parent], input.key, value);
    journal += numpy::kJournalWords;
  }
}

nb::object Variant::run(Reading& reading, nb::handle adapt) {
  if (writes_an_array_) announce_writes(reading);
  if (has_journals_) reading.open_journals(inputs_);
  Results results(translation_.module.entry().body().yields, result_word_count_, reading, inputs_,
                  like_);
  results.adapt = adapt;
  try {
    gpu_caller_ ? launch_on_gpu(reading, results) : launch(reading, results);
  } catch (const std::exception&) {
    if (has_journals_) write_back(reading, results, /*has_failed=*/true);
    throw;
  }
  nb::object result = results.next(translation_.result);
  if (has_journals_) write_back(reading, results, /*has_failed=*/false);
  return result;
}

int Variant::traverse(visitproc visit, void* arg) const {
  for (const numpy::Watch& watch : translation_.watches) {
    Py_VISIT(watch.holder.ptr());
    Py_VISIT(watch.value.ptr());
  }
  for (const Expectation& input : inputs_) {
    Py_VISIT(input.type.ptr());
    Py_VISIT(input.value.ptr());
    Py_VISIT(input.input.key.ptr());
  }
  for (const numpy::Input& input : translation_.inputs) Py_VISIT(input.key.ptr());
  return 0;
}

}  // namespace lanewise::python::native
