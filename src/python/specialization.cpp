#include "python/specialization.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/effects.h"
#include "python/array.h"
#include "python/autodiff/derivatives.h"
#include "python/devices.h"
#include "python/errors.h"
#include "python/numbers.h"
#include "python/outcome.h"
#include "python/python_launch.h"
#include "python/torch.h"
#include "runtime/task_log.h"
#include "support/assert.h"
#include "support/stopwatch.h"

namespace lanewise::python {
namespace {

std::optional<ir::ArrayType> classify(nb::handle object) {
  const ArrayObject* own = ArrayObject::from(object);
  if (own == nullptr) return std::nullopt;
  return own->is_field() ? own->get().static_type() : own->as_argument().layout.type();
}

bool is_usable(const runtime::Footprint& footprint, bool read_only, const Session& session) {
  return footprint.longest_extent <= session.max_extent &&
         !(footprint.is_written && (read_only || footprint.is_broadcast));
}

[[noreturn, gnu::cold]] void refuse_array(const std::string& context,
                                          const runtime::Footprint& footprint,
                                          const Session& session) {
  std::string problem = "the kernel writes to it, but the array is read-only";
  if (footprint.longest_extent > session.max_extent) {
    problem = fmt::format(
        "an extent of {} does not fit the index type, i32; use lw.init(default_ip=lw.i64)",
        footprint.longest_extent);
  } else if (footprint.is_broadcast) {
    problem += ": it is broadcast, so its elements share memory";
  }
  throw Error(PyExc_ValueError, context + problem);
}

/// Runs none of the user's code, and shows no data.
std::string describe_template(nb::handle object) {
  if (const ArrayObject* own = ArrayObject::from(object); own != nullptr && own->is_field()) {
    return to_string(ir::Type(own->description().static_type()));
  }
  const bool is_literal = PyLong_CheckExact(object.ptr()) || PyFloat_CheckExact(object.ptr()) ||
                          PyBool_Check(object.ptr()) || PyUnicode_CheckExact(object.ptr());
  return is_literal ? brief_repr(object) : class_name(object);
}

/// "saxpy(a: f32, x: f32[?:1], n = 4)"
std::string heading_of(const Signature& signature, const Arguments& arguments) {
  std::string text;
  const Parameter* parameter = signature.parameters.data();
  for (const frontend::Argument& argument : arguments.for_translation()) {
    text += fmt::format("{}{}", text.empty() ? "" : ", ", (parameter++)->name.c_str());
    const auto* type = std::get_if<ir::Type>(&argument);
    text += type != nullptr ? ": " + to_string(*type)
                            : " = " + describe_template(std::get<nb::handle>(argument));
  }
  return fmt::format("{}({})", signature.kernel_name, text);
}

}  // namespace

frontend::Translation Specialization::translate(nb::handle definition, const Arguments& arguments,
                                                const frontend::ClassifyMember& classify_member,
                                                const Session& session) {
  Stopwatch watch;
  frontend::Translation translation = frontend::translate_kernel(
      definition, arguments.for_translation(), session.language, classify, classify_member);
  translation.milliseconds = watch.lap();
  return translation;
}

Specialization::Specialization(frontend::Translation translation, const Signature& signature,
                               const Arguments& arguments, Session& session)
    : signature_(signature),
      session_(session),
      module_(std::move(translation.module)),
      sites_(std::move(translation.sites)),
      heading_(heading_of(signature, arguments)),
      executables_(translation.milliseconds),
      frozen_globals_(std::move(translation.frozen_globals)),
      recorded_sites_(sites_.size()),
      involves_gpu_(!session.device.is_host()),
      gpu_caller_(involves_gpu_ ? std::make_unique<GpuCaller>(session, sites_) : nullptr),
      returns_tuple_(translation.returns_tuple),
      assemble_result_(std::move(translation.assemble_result)) {
  const ir::Values& parameters = module_.entry().parameters();
  LW_ASSERT(parameters.size() == translation.bindings.size(), "a parameter has no binding");
  const std::vector<bool> is_written = ir::written_parameters(module_);
  const std::vector<nb::handle> identities = arguments.identities();
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const frontend::Binding& binding = translation.bindings[k];
    const ir::Type& type = parameters[k]->type;
    writes_an_array_ |= is_written[k];
    // A derivative may name one array twice, for parts that it knows to be distinct.
    const bool is_twin = k != 0 && inputs_.back().argument == binding.argument &&
                         inputs_.back().captured.is(binding.captured);
    inputs_.push_back({binding.argument, binding.captured, binding.name, &type, is_written[k],
                       initial_block_.size()});
    if (binding.argument >= 0) {
      slots_.push_back({static_cast<std::uint32_t>(binding.argument),
                        static_cast<std::uint32_t>(initial_block_.size()), type.is_array(),
                        is_written[k], is_twin, &type});
      has_array_slot_ |= type.is_array();
      initial_block_.resize(initial_block_.size() + word_count(type));
      continue;
    }
    capture(binding, type, is_written[k]);
    if (is_twin) captured_footprints_.back().end = captured_footprints_.back().begin;
    inputs_.back().footprint = captured_footprints_.back();
    const auto is_it = [&](nb::handle object) { return object.is(binding.captured); };
    if (std::ranges::none_of(identities, is_it)) captured_.push_back(binding.captured);
  }
  captured_variant_.overlapping = runtime::any_written_overlaps(captured_footprints_);
  for (const ir::Value* result : module_.entry().body().yields) {
    result_types_.push_back(result->type);
    result_word_count_ += word_count(result->type);
  }
}

Specialization::~Specialization() = default;

Derivatives& Specialization::derivatives() {
  if (!derivatives_) derivatives_ = std::make_unique<Derivatives>(*this);
  return *derivatives_;
}

frontend::Translation Specialization::translation_for(ir::Module module) const {
  frontend::Translation translation{.module = std::move(module), .sites = sites_};
  for (const Input& input : inputs_) {
    translation.bindings.push_back({input.argument, nb::borrow(input.captured), input.name});
  }
  if (translation.module.entry().body().yields.empty()) return translation;
  translation.returns_tuple = returns_tuple_;
  translation.assemble_result = assemble_result_;
  return translation;
}

void Specialization::capture(const frontend::Binding& binding, const ir::Type& type,
                             bool is_written) {
  const runtime::Array& array = ArrayObject::from(binding.captured)->get();
  OwnDescription description(array);
  description.footprint.is_written = is_written;
  const auto context = [&] {
    return fmt::format("'{}' in {}(): ", binding.name, signature_.kernel_name);
  };
  if (!is_usable(description.footprint, array.read_only, session_)) {
    refuse_array(context(), description.footprint, session_);
  }
  if (&array.device() != &session_.device) {
    captured_visitors_.push_back({&array.device(), &type.array(),
                                  static_cast<std::uint32_t>(initial_block_.size()), is_written,
                                  context()});
    involves_gpu_ = true;
  }
  captured_footprints_.push_back(description.footprint);
  captured_variant_.huge |=
      !type.array().is_static() && is_huge(description.footprint, array.dtype);
  std::copy_n(description.words.begin(), word_count(type), std::back_inserter(initial_block_));
}

nb::object Specialization::run(const Arguments& arguments,
                               std::optional<std::uint64_t> random_key) {
  Block block(initial_block_.size());
  const compiler::Variant variant = fill_block(arguments, block.data());
  const compiler::Executable& executable = *executable_for(variant);
  runtime::SmallVector<Word, 32> results(result_word_count_);
  if (arguments.has_versioned()) announce_writes(arguments);
  if (executable.uses_random) random_key_ = random_key ? *random_key : session_.next_random_key();
  if (involves_gpu_ || arguments.has_device_memory()) [[unlikely]] {
    launch_with_gpu(variant, arguments, block.data(), results.data());
  } else {
    launch(executable, block.data(), results.data());
  }
  runtime::TaskLog::locate(sites_);
  return results_to_python(results.data());
}

void Specialization::expect_repeats(const Arguments& arguments, PyObject* const* objects) {
  if (!std::has_single_bit(++calls_since_repeat_)) return;
  if (involves_gpu_ || arguments.has_device_memory()) return;
  const std::shared_ptr<Repeat> repeat = Repeat::of(signature_, objects);
  if (!repeat) return;
  repeat->block.resize(initial_block_.size());
  repeat->variant = fill_block(arguments, repeat->block.data());
  for (const Slot& slot : slots_) {
    if (!slot.is_array) repeat->place_value(slot.argument, slot.first_word);
  }
  repeat_ = repeat;
}

nb::object Specialization::run_if_repeat(PyObject* const* objects,
                                         std::unordered_set<std::string>& warned_globals) {
  const std::shared_ptr<const Repeat> repeat = repeat_;  // Reading a value can run any code.
  if (!repeat) return {};
  Block block(initial_block_.size());
  if (!repeat->fill(objects, block.data())) return {};
  calls_since_repeat_ = 0;
  frozen_globals_.warn_of_changes(signature_.kernel_name, warned_globals);
  runtime::SmallVector<Word, 32> results(result_word_count_);
  const compiler::Executable& executable = *executable_for(repeat->variant);
  if (executable.uses_random) random_key_ = session_.next_random_key();
  launch(executable, block.data(), results.data());
  runtime::TaskLog::locate(sites_);
  return results_to_python(results.data());
}

compiler::Variant Specialization::fill_block(const Arguments& arguments, Word* block) const {
  compiler::Variant variant = captured_variant_;
  if (!captured_footprints_.empty()) std::ranges::copy(initial_block_, block);
  runtime::SmallVector<runtime::Footprint, 32> footprints;
  for (const Slot& slot : slots_) {
    const Arguments::Item& item = arguments[slot.argument];
    // An array with no axes and dense elements is static, so it passes only its address.
    const bool is_static = slot.is_array && item.layout.rank == 0 && item.layout.has_dense_elements;
    const Word* words = arguments.words_of(item);
    for (std::uint32_t k = 0; k < (is_static ? 1 : item.word_count); ++k) {
      block[slot.first_word + k] = words[k];
    }
    if (!slot.is_array) continue;
    runtime::Footprint& footprint = *footprints.extend(1) = item.footprint;
    footprint.is_written = slot.is_written;
    if (!is_usable(footprint, item.read_only, session_)) [[unlikely]] {
      refuse_array(signature_.context_of(slot.argument), footprint, session_);
    }
    variant.huge |= is_huge(footprint, item.layout.dtype);
    if (slot.is_twin) footprint.end = footprint.begin;
  }
  if (has_array_slot_ && writes_an_array_ && !variant.overlapping) {
    std::ranges::copy(captured_footprints_, footprints.extend(captured_footprints_.size()));
    variant.overlapping = overlaps_.test(footprints.span());
  }
  return variant;
}

void Specialization::announce_writes(const Arguments& arguments) const {
  runtime::SmallVector<PyObject*, 32> tensors;
  for (const Slot& slot : slots_) {
    if (!slot.is_written) continue;
    if (PyObject* tensor = arguments[slot.argument].versioned) tensors.push_back(tensor);
  }
  if (tensors.size() != 0) raise_versions(tensors.span());
}

const Executables::Pointer& Specialization::executable_for(compiler::Variant variant) {
  return executables_.get(variant, session_, module_, sites_, signature_.kernel_name);
}

void Specialization::launch(const compiler::Executable& executable, const Word* block,
                            Word* results) {
  PythonLaunch<runtime::Launch> launch(session_.device, session_.thread_count, recorded_sites_,
                                       executable.frame_bytes);
  launch.random_key = random_key_;
  launch.run([&] { launch.start(executable, block, results); });
  if (const runtime::Outcome* outcome = launch.outcome()) {
    deliver(*outcome, sites_, recorded_sites_, session_);
  }
  if (launch.is_cancelled()) raise_interruption();
}

[[gnu::noinline]] void Specialization::launch_with_gpu(compiler::Variant variant,
                                                       const Arguments& arguments, Word* block,
                                                       Word* results) {
  GpuCall call{signature_, block, results, result_word_count_ != 0, captured_visitors_};
  call.random_key = random_key_;
  if (const auto chosen = StreamChoice::current()) call.offers.push_back(*chosen);
  std::ranges::copy(arguments.streams(), std::back_inserter(call.offers));
  for (const Slot& slot : slots_) {
    if (!slot.is_array) continue;
    const Arguments::Item& item = arguments[slot.argument];
    if (item.device != &session_.device) {
      call.visitors.push_back({item.device, &slot.type->array(), slot.first_word, slot.is_written,
                               signature_.context_of(slot.argument)});
    }
    if (item.foreign_owner != nullptr && !item.device->is_host()) {
      call.owners.push_back(nb::borrow(item.foreign_owner));
    }
  }
  const Executables::Pointer& executable = executable_for(variant);
  if (gpu_caller_) {
    gpu_caller_->call(executable, std::move(call));
  } else {
    call_on_host(call, [&] { launch(*executable, block, results); });
  }
}

nb::object Specialization::results_to_python(const Word* words) const {
  if (!returns_tuple_) {
    if (result_types_.empty()) return nb::none();
    return to_python(result_types_[0].dtype(), result_types_[0].shape(), words);
  }
  nb::object tuple = checked(PyTuple_New(std::ssize(result_types_)));
  Py_ssize_t position = 0;
  for (const ir::Type& type : result_types_) {
    nb::object item = to_python(type.dtype(), type.shape(), words);
    PyTuple_SET_ITEM(tuple.ptr(), position++, item.release().ptr());
    words += type.shape().size();
  }
  return assemble_result_ ? assemble_result_(tuple) : tuple;
}

bool Specialization::captures(const runtime::Buffer& buffer) const {
  if (derivatives_ && derivatives_->captures(buffer)) return true;
  const auto begin = std::bit_cast<std::uintptr_t>(buffer.data());
  return std::ranges::any_of(captured_footprints_, [&](const runtime::Footprint& footprint) {
    return footprint.begin - begin <= buffer.size();
  });
}

std::string Specialization::report() const {
  std::string text = executables_.report(sites_, [&](compiler::Variant variant) {
    if (!variant.huge)
      return heading_ + (variant.overlapping ? ", for overlapping arrays\n" : "\n");
    return heading_ +
           (variant.overlapping ? ", for huge, overlapping arrays\n" : ", for huge arrays\n");
  });
  return derivatives_ ? text + derivatives_->report() : text;
}

int Specialization::traverse(visitproc visit, void* arg) const {
  if (const int stop = derivatives_ ? derivatives_->traverse(visit, arg) : 0) return stop;
  for (const nb::object& array : captured_) Py_VISIT(array.ptr());
  Py_VISIT(assemble_result_.ptr());
  return frozen_globals_.traverse(visit, arg);
}

}  // namespace lanewise::python
