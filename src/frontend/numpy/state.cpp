#include "frontend/numpy/state.h"

#include <algorithm>
#include <utility>

#include "frontend/numpy/dialect.h"
#include "support/verbatim.h"

namespace lanewise::frontend::numpy {
namespace {

constexpr Options kOptions{.default_fp = ir::DType::F64,
                           .default_ip = ir::DType::I64,
                           .bounds = ir::Bounds::Unchecked,
                           .fast_math = false};

const ClassifyArray kNoArrays = [](nb::handle) { return std::nullopt; };

}  // namespace

Message Message::operator<<(const std::string& text) && {
  format += verbatim(text);
  return std::move(*this);
}

Message Message::operator<<(const Int& number) && {
  format += "%d";
  numbers.push_back(number);
  return std::move(*this);
}

Message Message::operator<<(const Ints& shape) && {
  format += "(";
  for (std::size_t k = 0; k < shape.size(); ++k) format += k == 0 ? "%d" : ",%d";
  format += shape.size() == 1 ? ",)" : ")";
  numbers.insert(numbers.end(), shape.begin(), shape.end());
  return std::move(*this);
}

State::State(const Settings& settings, const Describe& describe, const std::string& name)
    : Context(kOptions, kNoArrays),
      settings(settings),
      function(output.module[output.module.add(name)]),
      z(function, block, settings.speculates),
      describe_(describe),
      frame_(function, kOptions) {
  is_kernel = false;
  frame = &frame_;
  frame_.builder.fast = settings.approximates;
}

void State::inside(Scope scope, const std::function<void()>& fill) {
  const ir::Builder::Inside building(frame_.builder, scope.region);
  z.scopes.push_back(std::move(scope));
  fill();
  z.scopes.pop_back();
}

void State::back_in(ir::Region* home, const std::function<void()>& fill) {
  const auto past = std::ranges::find(z.scopes, home, &Scope::region) + 1;
  const Override outer(z.scopes, std::vector<Scope>(z.scopes.begin(), past));
  const Override nothing_assumed(unstretched, {});
  const ir::Builder::Inside building(frame_.builder, home);
  fill();
}

bool State::is_current(const ir::Region* home) const {
  for (std::size_t depth = z.scopes.size(); depth-- > 0;) {
    if (z.scopes[depth].region == home) return true;
    if (z.scopes[depth].is_loop) break;
  }
  return false;
}

const Selection* State::selection_of(nb::handle value) const {
  const auto* selection = content_of<Selection>(value);
  return selection != nullptr && is_current(selection->home) ? selection : nullptr;
}

const Recipe* State::recipe_of(const View& view) const {
  return is_current(view.storage->home) ? view.storage->recipe.get() : nullptr;
}

void State::check(ir::Value* condition, nb::handle exception, const Message& message) {
  if (condition->constant_int() == 1) return;
  ir::Values values;
  for (const Int& number : message.numbers) values.push_back(z.emit(number));
  check(condition, exception, message.format, std::move(values));
}

void State::check(ir::Value* condition, nb::handle exception, std::string format, ir::Values values,
                  bool is_users) {
  if (condition->constant_int() == 1) return;
  std::vector<nb::object>& classes = output.exceptions;
  auto found = std::ranges::find_if(classes, [&](nb::handle other) { return other.is(exception); });
  if (found == classes.end()) found = classes.insert(found, nb::borrow(exception));
  frame_.builder.site = translation.sites.add(span(), is_users ? "raise" : "", exception.ptr());
  frame_.builder.create(ir::Opcode::Check, ir::concat({condition}, values), {},
                        {.immediate = found - classes.begin() + 1, .text = std::move(format)});
}

void State::fail(nb::handle exception, const Message& message) {
  check(builder().boolean(false), exception, message);
  throw Unreachable();
}

CompileError State::fault(nb::handle exception, const std::string& message) const {
  raised_class = nb::borrow(exception);
  return error(ErrorKind::General, "{}", message);
}

CompileError State::unsupported(const std::string& what) const {
  return error(ErrorKind::General, "{} is not supported in a native function", what);
}

void State::remark(const std::string& text) {
  const std::pair remark(builder().site, text);
  if (std::ranges::count(output.remarks, remark) == 0) output.remarks.push_back(remark);
}

std::shared_ptr<Storage> State::new_storage(const ir::Type& element, Ints shape) {
  auto storage = std::make_shared<Storage>();
  storage->element = element;
  storage->shape = std::move(shape);
  storage->origins = {new_origin()};
  storage->home = here();
  return storage;
}

nb::list State::global_values() const {
  nb::list values;
  for (const FrozenGlobal& global : translation.frozen_globals) values.append(global.value);
  for (const Watch& watch : output.watches) values.append(watch.value);
  return values;
}

bool State::is_global(nb::handle container) const {
  return is_true(language("holds")(global_values(), container));
}

void State::watch(nb::handle holder, nb::handle key, nb::handle value) {
  const auto is_it = [&](const Watch& other) {
    return other.holder.is(holder) && other.key.is(key);
  };
  if (std::ranges::any_of(output.watches, is_it)) return;
  output.watches.push_back({nb::borrow(holder), nb::borrow(key), nb::borrow(value)});
}

}  // namespace lanewise::frontend::numpy
