#include "frontend/kernel/inputs.h"

#include <algorithm>
#include <utility>

#include "frontend/kernel/language.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {
namespace {

struct Objects {
  nb::handle token = import_from("lanewise._lang.objects", "Argument");
  nb::handle member_annotation = import_from("lanewise._lang.objects", "member_annotation");
  nb::handle attribute_annotation = import_from("lanewise._lang.objects", "attribute_annotation");
  nb::handle watch_for = import_from("lanewise._lang.objects", "watch_for");
};

const Objects& objects() { return imported<Objects>(); }

/// An annotation is a class only for a dataclass.
bool is_dataclass(nb::handle annotation) { return PyType_Check(annotation.ptr()); }

bool is_template(nb::handle annotation) { return is_instance(annotation, language().template_); }

}  // namespace

int Inputs::add(Member member, const Argument& argument) {
  const int position = static_cast<int>(inputs_.size());
  Value token = objects().token(nb::str(member.path.c_str()));
  positions_.emplace(token.ptr(), position);
  if (is_template(member.annotation)) {
    positions_.emplace(std::get<nb::handle>(argument).ptr(), position);
  }
  inputs_.push_back({std::move(member), argument, std::move(token)});
  return position;
}

int Inputs::add_member(int parent, nb::handle name, Value annotation, const Value& value) {
  const std::string text = to_text(name);
  const bool is_gradient = !value.is_valid();
  Member member{
      parent, nb::borrow(name), std::move(annotation), inputs_[parent].member.path + '.' + text,
      value,  is_gradient};
  const Argument argument = classify_(member);
  const int position = add(std::move(member), argument);
  inputs_[parent].members.emplace(text, position);
  return position;
}

Values Inputs::add_parameters(const Definition& kernel, std::span<const Argument> arguments) {
  parameter_count_ = arguments.size();
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const nb::handle name = kernel.parameters[k];
    add({.annotation = kernel.annotation(name), .path = to_text(name)}, arguments[k]);
  }
  Values values;
  for (int k = 0; k < std::ssize(arguments); ++k) values.push_back(value_of(k));
  return values;
}

/// A struct or an array of them is small, and is read whole.
Value Inputs::expand(int position, const nb::dict& names) {
  const nb::handle holder = std::get<nb::handle>(inputs_[position].argument);
  const Value annotation = inputs_[position].member.annotation;
  nb::dict members;
  for (const auto [name, unused] : names) {
    if (const auto known = inputs_[position].members.find(to_text(name));
        known != inputs_[position].members.end()) {
      members[name] = value_of(known->second);
      continue;
    }
    Value declared = objects().member_annotation(holder, annotation, name);
    members[name] =
        value_of(add_member(position, name, std::move(declared), read_member(holder, name)));
  }
  return is_struct_array(holder) ? with_members(holder, members) : make_struct(members, annotation);
}

Value Inputs::value_of(int position) {
  const Input& input = inputs_[position];
  const Value annotation = input.member.annotation;
  if (const auto* type = std::get_if<ir::Type>(&input.argument)) {
    if (is_instance(annotation, language().ndarray_type) &&
        !annotation.attr("_struct_type").is_none()) {
      throw context_.error(ErrorKind::Type, "the argument '{}' must be an {}, not {}",
                           input.member.path, to_repr(annotation), describe(*type));
    }
    ir::Value* parameter = context_.capture(input.token, *type, [&] { return input.member.path; });
    if (!type->is_array()) return context_.symbol(parameter);
    array_positions_[parameter] = position;
    const bool clamps = is_instance(annotation, language().ndarray_type) &&
                        to_text(annotation.attr("boundary")) == "clamp";
    return context_.symbol(Array{parameter, clamps ? ir::Bounds::Clamp : context_.options.bounds});
  }
  const nb::handle object = std::get<nb::handle>(input.argument);
  if (is_dataclass(annotation)) return input.token;
  if (is_instance(annotation, language().struct_type)) {
    return expand(position, nb::borrow<nb::dict>(annotation.attr("members")));
  }
  if (!is_template(annotation) && is_struct_array(object)) {
    return expand(position, members_of(object));
  }
  return nb::borrow(object);
}

nb::handle Inputs::class_of(nb::handle object) const {
  const auto found = positions_.find(object.ptr());
  if (found == positions_.end() || !inputs_[found->second].token.is(object)) return {};
  return std::get<nb::handle>(inputs_[found->second].argument).type();
}

Value Inputs::member(const Value& object, nb::handle name) {
  const auto found = positions_.find(object.ptr());
  if (found == positions_.end()) {
    if (nb::hasattr(object.type(), "_data_oriented")) watch(-1, object, name);
    return {};
  }
  const int parent = found->second;
  const Input& input = inputs_[parent];
  if (const auto known = input.members.find(to_text(name)); known != input.members.end()) {
    return value_of(known->second);
  }

  const nb::handle holder = std::get<nb::handle>(input.argument);
  if (input.token.is(object)) {
    Value annotation = objects().member_annotation(holder, input.member.annotation, name);
    if (annotation.is_none()) return {};
    return value_of(add_member(parent, name, std::move(annotation), read_member(holder, name)));
  }
  // What a class computes may differ each time, so only what an instance stores is followed.
  if (PyType_Check(holder.ptr()) || PyModule_Check(holder.ptr())) return {};
  const Value value = nb::getattr(holder, name, nb::handle());
  if (!value.is_valid() || !value.is(nb::getattr(holder, name))) return {};
  Value annotation = objects().attribute_annotation(holder, value);
  if (annotation.is_none()) {
    if (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()) || PyDict_Check(value.ptr()))
      watch(parent, holder, name);
    return {};
  }
  return value_of(add_member(parent, name, std::move(annotation), value));
}

void Inputs::watch(int parent, nb::handle holder, nb::handle name) {
  const Value found = objects().watch_for(holder, name, parent >= 0, watched_);
  if (found.is_none()) return;
  const std::string owner = parent < 0 ? class_name(holder) : inputs_[parent].member.path;
  Member member{parent, found, language().template_(), owner + '.' + to_text(name), found(holder)};
  const Argument argument = classify_(member);
  add(std::move(member), argument);
}

void Inputs::follow(const ir::Value* parameter, const ir::Value* passed) {
  if (const auto found = array_positions_.find(passed); found != array_positions_.end()) {
    array_positions_[parameter] = found->second;
  }
}

Value Inputs::gradient(const Array& array) {
  using namespace nb::literals;
  ++gradient_reads_;
  const auto found = array_positions_.find(array.root);
  if (found == array_positions_.end()) {
    throw context_.error(ErrorKind::Type, "the gradient of this array cannot be reached from here")
        .help("pass the gradient as an argument of its own");
  }
  const int parent = found->second;
  if (!inputs_[parent].members.contains("grad")) {
    const int element_rank = array.root->type.shape().rank;
    add_member(parent, nb::str("grad"), language().tensor_type("element_dim"_a = element_rank), {});
  }
  Value result = value_of(inputs_[parent].members.at("grad"));
  const auto* gradient = context_.get<Array>(result);
  return gradient == nullptr ? result : context_.symbol(Array{gradient->root, array.bounds});
}

void Inputs::finish(const std::vector<Capture>& captures) {
  Translation& translation = context_.translation;
  for (const Capture& capture : captures) {
    const auto found = positions_.find(capture.object.ptr());
    if (found != positions_.end() && inputs_[found->second].token.is(capture.object)) {
      translation.bindings.push_back({.argument = found->second, .name = capture.name});
    } else {
      translation.bindings.push_back({.captured = capture.object, .name = capture.name});
    }
  }
  // The objects inside a template are followed only for the sake of the arrays inside them.
  const std::span members = std::span(inputs_).subspan(parameter_count_);
  const bool are_all_frozen = std::ranges::all_of(members, [&](const Input& input) {
    return PyUnicode_Check(input.member.name.ptr()) && is_template(input.member.annotation) &&
           is_template(inputs_[input.member.parent].member.annotation);
  });
  if (are_all_frozen) return;
  for (Input& input : members) translation.members.push_back(std::move(input.member));
}

}  // namespace lanewise::frontend::kernel
