#include "frontend/context.h"

#include <algorithm>
#include <cctype>

#include "support/stack.h"

namespace lanewise::frontend {
namespace {

/// Half of the usual stack, so that what compiles seldom depends on the caller.
constexpr std::uintptr_t kStackBudget = 4 << 20;
constexpr std::int64_t kMaxExpansions = 2'000'000;
constexpr std::int64_t kMaxKernelSteps = 3'000'000;
/// Each of these walks library code, and so costs many times more.
constexpr std::int64_t kMaxNativeSteps = 100'000;
constexpr std::int64_t kMaxValues = 1'000'000;

std::uintptr_t stack_position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

Value error_class(const char* name) { return nb::module_::import_("lanewise._errors").attr(name); }

ErrorKind kind_of(const nb::python_error& raised) {
  if (raised.matches(PyExc_SyntaxError)) return ErrorKind::Syntax;
  if (raised.matches(PyExc_NameError)) return ErrorKind::Name;
  if (raised.matches(PyExc_TypeError)) return ErrorKind::Type;
  if (raised.matches(PyExc_IndexError)) return ErrorKind::Index;
  return ErrorKind::General;
}

}  // namespace

Frame::Frame(ir::Function& function, const Options& options) : builder(function) {
  builder.fast = options.fast_math;
  builder.bounds = options.bounds;
  begin_lifetime();
}

void Frame::begin_lifetime() {
  static Lifetime last = 0;  // Under the GIL.
  lifetimes.push_back(++last);
}

Context::Context(const Options& options, const ClassifyArray& classify)
    : options(options), classify_(classify), stack_base_(stack_position()) {}

const Definition& Context::definition(nb::handle original, bool is_library) {
  return definitions_.try_emplace(original.ptr(), original, is_library).first->second;
}

void Context::rethrow_here(const nb::python_error& raised) const {
  if (!raised.matches(PyExc_Exception) || raised.matches(PyExc_Warning) ||
      raised.matches(PyExc_MemoryError) || raised.matches(error_class("LanewiseRuntimeError"))) {
    throw;
  }
  raised_class = nb::borrow(raised.type());
  const ErrorKind kind = kind_of(raised);
  const std::string message = to_text(raised.value());
  if (kind != ErrorKind::General) throw error(kind, "{}", message);
  throw error(kind, "{}: {}", class_name(raised.value()), message);
}

void Context::warn(const std::string& message, const char* category) {
  const SourceSpan where = span();
  const std::string& path = where.text->path;
  if (!warnings_.insert(fmt::format("{}:{}:{}", path, where.line, message)).second) return;
  if (PyErr_WarnExplicit(error_class(category).ptr(), message.c_str(), path.c_str(), where.line,
                         nullptr, nullptr) < 0) {
    throw nb::python_error();
  }
}

void Context::check_stack() const {
  if (stack_base_ > stack_position() + kStackBudget) {
    throw error(ErrorKind::General, "the code nests too deeply to compile")
        .help("split long expressions, and use a loop in place of deep recursion");
  }
  if (stack_room() == 0) {
    throw error(ErrorKind::General, "the code nests too deeply for this thread's stack")
        .help("make the first call on a thread with a larger one: see threading.stack_size");
  }
}

void Context::count_expansion() {
  if (PyErr_CheckSignals() < 0) throw nb::python_error();
  const bool is_endless = ++expansions_ > kMaxExpansions;
  if (is_endless || std::cmp_greater(frame->builder.function().value_count(), kMaxValues)) {
    throw error(ErrorKind::General, "unrolling makes the kernel too large: over {} {}",
                is_endless ? kMaxExpansions : kMaxValues,
                is_endless ? "iterations and calls" : "operations")
        .help("use a runtime loop, without lw.static");
  }
}

void Context::count_step() {
  const std::int64_t most = is_kernel ? kMaxKernelSteps : kMaxNativeSteps;
  if (++steps_ <= most) return;
  throw error(ErrorKind::General,
              "unrolling and inlining make the code too large: over {} expressions", most)
      .help("use a runtime loop");
}

ir::Builder& Context::builder() {
  Site& site = sites_[location.node.object().ptr()];
  if (site == kNoSite) site = translation.sites.add(span());
  frame->builder.site = site;
  return frame->builder;
}

Site Context::access_site(Node array) {
  Site& site = access_sites_[location.node.object().ptr()];
  if (site == kNoSite) site = translation.sites.add(span(), location.definition->text_of(array));
  return site;
}

ir::Region* Context::region(const std::function<void()>& fill) {
  const std::size_t outer = frame->lifetimes.size();
  frame->begin_lifetime();
  ir::Region* filled = frame->builder.region(fill);
  frame->lifetimes.resize(outer);
  return filled;
}

Value Context::symbol(Symbol::Content content) const {
  return make_symbol(std::move(content), frame->lifetimes.back());
}

void Context::check_lifetime(const Symbol& symbol) const {
  if (std::ranges::binary_search(frame->lifetimes, symbol.lifetime)) return;
  throw error(ErrorKind::General, "a runtime value is used outside the code that computes it")
      .help("assign it to a variable declared further out, or pass it as an argument");
}

const ir::ArrayType* Context::array_type(nb::handle value) {
  if (is_symbol(value)) {
    const auto* array = get<Array>(value);
    return array == nullptr ? nullptr : &array->root->type.array();
  }
  if (const auto known = arrays_.find(value.ptr()); known != arrays_.end()) {
    return &known->second.second.array();
  }
  if (PyModule_Check(value.ptr()) || PyType_Check(value.ptr()) || is_sequence(value))
    return nullptr;
  std::optional<ir::ArrayType> type = classify_(value);
  if (!type) return nullptr;
  return &arrays_.try_emplace(value.ptr(), nb::borrow(value), ir::Type(*type))
              .first->second.second.array();
}

Array Context::array(nb::handle value, const std::function<std::string()>& name) {
  if (const auto* parameter = get<Array>(value)) return *parameter;
  array_type(value);
  return {capture(value, arrays_.at(value.ptr()).second, name), options.bounds};
}

ir::Value* Context::capture(nb::handle object, const ir::Type& type,
                            const std::function<std::string()>& name) {
  if (const auto known = frame->parameter_by_capture.find(object.ptr());
      known != frame->parameter_by_capture.end()) {
    return known->second;
  }
  std::string written = name();
  const bool is_identifier = std::ranges::all_of(
      written, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
  ir::Function& function = frame->builder.function();
  ir::Value* added = function.add_argument(function.body(), type, is_identifier ? written : "");
  frame->captures.push_back({nb::borrow(object), std::move(written), added});
  frame->parameter_by_capture[object.ptr()] = added;
  if (type.is_array() && type.array().sparsity) {
    for (const Value& part : items_of(object.attr("_companions")())) array(part, name);
  }
  return added;
}

void Context::freeze_global(const nb::dict& globals, nb::handle name, nb::handle value) {
  if (PyModule_Check(value.ptr()) || !frozen_.emplace(globals.ptr(), name.ptr()).second) return;
  translation.frozen_globals.push_back({globals, nb::borrow<nb::str>(name), nb::borrow(value)});
}

}  // namespace lanewise::frontend
