// How a call's objects become parameters of the entry function.
#include <algorithm>
#include <cctype>

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

using Kind = Description::Kind;

ir::Value* State::add_parameter(const Input& input, const Description& description) {
  block.insert(block.end(), description.words.begin(), description.words.end());
  const bool is_identifier = std::ranges::all_of(
      input.path, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
  return function.add_argument(function.body(), description.type, is_identifier ? input.path : "");
}

Value State::add_array(ir::Value* parameter) {
  const ir::ArrayType& type = parameter->type.array();
  const auto property = [&](ir::Opcode code, int axis, std::int64_t known) {
    if (known != ir::kDynamic) return Int(known);
    Int value = z.of(z.intern(code, {parameter}, ir::DType::I64, axis));
    if (settings.has_symbolic_shapes || code != ir::Opcode::Extent) return value;
    return Int(z.pin(value, /*is_essential=*/true).value_or(0));
  };
  const std::shared_ptr<Storage> storage = new_storage({type.dtype, type.element}, {});
  storage->memory = parameter;
  storage->origins = {settings.arguments_overlap ? 0 : -static_cast<int>(output.inputs.size())};
  for (int axis = 0; axis < type.rank(); ++axis) {
    storage->shape.push_back(property(ir::Opcode::Extent, axis, type.axes[axis].extent));
    storage->strides.push_back(property(ir::Opcode::Stride, axis, type.axes[axis].stride));
  }
  View view(storage);
  const std::size_t input = output.inputs.size() - 1;
  view.is_read_only = input < 64 && ((settings.read_only_inputs >> input) & 1) != 0;
  return make_dynamic(view);
}

/// Passes must allow for `n - 1` wrapping around, unless they can see that `n` is small.
ir::Value* State::with_known_range(ir::Value* parameter) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 40;
  if (parameter->type != ir::DType::I64) return parameter;
  ir::Value* capped = z.intern(ir::Opcode::Min, {parameter, z.emit(kLimit)}, ir::DType::I64);
  ir::Value* clamped = z.intern(ir::Opcode::Max, {capped, z.emit(-kLimit)}, ir::DType::I64);
  return z.agree(z.of(clamped), z.of(parameter)) ? clamped : parameter;
}

Value State::add_input(Input input, nb::handle object) {
  const int position = static_cast<int>(output.inputs.size());
  const Description description = describe_(input, object);
  runs_on_gpu = runs_on_gpu || description.is_on_gpu;
  output.inputs.push_back(input);
  objects_.push_back(nb::borrow(object));
  if (description.kind == Kind::Static) return nb::borrow(object);
  if (description.kind == Kind::Sequence) {
    Values items = items_of(object);
    for (int k = 0; Value& item : items) {
      const std::string path = fmt::format("{}[{}]", input.path, k);
      item = add_input({Input::Source::Item, position, k++, {}, path}, item);
    }
    Value sequence = language("sequence_like")(object, to_list(items));
    argument_lists.append(sequence);
    return sequence;
  }
  Value value;
  if (description.kind == Kind::Object) {
    Value& first = by_identity_[object.ptr()];
    if (first.is_valid()) return first;
    value = first = make_dynamic(Instance{position});
  } else {
    back_in(&function.body(), [&] {
      ir::Value* parameter = add_parameter(input, description);
      value = description.kind == Kind::Array
                  ? add_array(parameter)
                  : make_dynamic(Number{with_known_range(parameter), description.is_weak});
    });
  }
  as_dynamic(value)->input = position;
  return value;
}

Value State::capture(nb::handle object) {
  const auto known = by_identity_.find(object.ptr());
  if (known != by_identity_.end() && is_array(object)) return known->second;
  const std::string path = location.definition->text_of(location.node);
  Value value = add_input({Input::Source::Captured, -1, 0, nb::borrow(object), path}, object);
  return by_identity_[object.ptr()] = value;
}

Value State::member(int input, Input::Source source, nb::handle key) {
  const std::tuple identity(input, source, to_repr(key));
  if (const auto known = members_.find(identity); known != members_.end()) return known->second;
  const nb::object holder = objects_[input];
  const bool is_entry = source == Input::Source::Entry;
  const Value object = is_entry ? Value(holder[key]) : nb::getattr(holder, key);
  const std::string path = output.inputs[input].path +
                           (is_entry ? fmt::format("[{}]", to_repr(key)) : "." + to_text(key));
  return members_[identity] = add_input({source, input, 0, nb::borrow(key), path}, object);
}

std::pair<int, ir::Value*> State::journal(int input, nb::handle name) {
  auto& [position, array] = journals_[{input, to_text(name)}];
  if (array == nullptr) {
    const Input added{Input::Source::Journal, input, 0, nb::borrow(name),
                      output.inputs[input].path + "." + to_text(name)};
    position = static_cast<int>(output.inputs.size());
    array = add_parameter(added, describe_(added, {}));
    output.inputs.push_back(added);
    objects_.emplace_back();
  }
  return {position, array};
}

}  // namespace lanewise::frontend::numpy
