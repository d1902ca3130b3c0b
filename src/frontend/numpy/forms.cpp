#include "frontend/numpy/forms.h"

#include "frontend/numpy/indexing.h"
#include "frontend/numpy/scalars.h"
#include "ir/arrays.h"

namespace lanewise::frontend::numpy {
namespace {

using Kind = Form::Kind;

ir::Type carried_type(const Form& form) {
  ir::Type element = type_from_code(form.code);
  if (form.kind == Kind::Number) return element;
  std::vector<ir::Axis> axes;
  for (const std::int64_t stride : form.strides) axes.push_back({.stride = stride});
  return ir::Type(ir::ArrayType::with_dense_elements(element.dtype(), element.shape(), axes));
}

bool widen_number(Form& form, const Form& other) {
  const auto constant = [](const Form& number) {
    return as_dynamic(number.value) == nullptr ? number.value : nb::none();
  };
  const int before = form.code;
  if (form.code == other.code && is_weak_code(before)) {
    // Of two Python ints, the one that fits fewer types decides what a later join may choose.
    if (as_dynamic(form.value) != nullptr) form.value = other.value;
    return false;
  }
  form.code =
      nb::cast<int>(language("join_codes")(before, constant(form), other.code, constant(other)));
  return form.code != before;
}

bool widen_array(State& state, Form& form, const Form& other) {
  bool has_changed = other.is_read_only && !form.is_read_only;
  form.is_read_only = form.is_read_only || other.is_read_only;
  for (std::size_t axis = 0; axis < form.extents.size(); ++axis) {
    std::optional<Int>& extent = form.extents[axis];
    const std::optional<Int>& arriving = other.extents[axis];
    if (extent && (!arriving || !state.z.agree(*extent, *arriving))) {
      extent.reset();
      has_changed = true;
    }
    if (form.strides[axis] != other.strides[axis] && form.strides[axis] != ir::kDynamic) {
      form.strides[axis] = ir::kDynamic;
      has_changed = true;
    }
  }
  for (const int origin : other.origins) has_changed |= form.origins.insert(origin).second;
  return has_changed;
}

}  // namespace

bool is_same_constant(const Value& a, const Value& b) {
  return !holds_dynamic(a) && !holds_dynamic(b) && a.type().is(b.type()) && a.equal(b) &&
         to_repr(a) == to_repr(b);
}

Form form_of(State& state, const Value& value) {
  if (is_number(value)) return {Kind::Number, value, code_of(state, value)};
  if (is_array(value)) {
    const View view = view_of(state, value);
    Form form{
        Kind::Array, value, type_code(view.element()), {view.shape.begin(), view.shape.end()}};
    for (const Int& stride : strides_of(state, view)) {
      form.strides.push_back(stride == view.element().shape().size() ? stride.offset
                                                                     : ir::kDynamic);
    }
    form.origins = view.storage->origins;
    form.is_read_only = view.is_read_only;
    return form;
  }
  if (PyMethod_Check(value.ptr()) && holds_dynamic(value)) {
    throw state.unsupported(
        "keeping a method or nested function past the loop or branch that makes it");
  }
  if (!is_sequence(value)) return {Kind::Same, value};
  Form form{Kind::Sequence, value};
  for (const Value& item : items_of(value)) form.items.push_back(form_of(state, item));
  return form;
}

bool widen(State& state, Form& form, const Form& other, const std::string& subject) {
  if (form.kind == Kind::Same) {
    if (form.value.is(other.value) || is_same_constant(form.value, other.value)) return false;
    if (form = form_of(state, form.value); form.kind != Kind::Same) {
      widen(state, form, other, subject);
      return true;
    }
  }
  if (form.kind == other.kind) {
    if (form.kind == Kind::Number) return widen_number(form, other);
    if (form.kind == Kind::Array && form.code == other.code &&
        form.extents.size() == other.extents.size()) {
      return widen_array(state, form, other);
    }
    if (form.kind == Kind::Sequence && form.items.size() == other.items.size()) {
      bool has_changed = false;
      for (std::size_t k = 0; k < form.items.size(); ++k) {
        has_changed |= widen(state, form.items[k], other.items[k], subject);
      }
      return has_changed;
    }
  }
  throw state
      .error(ErrorKind::Type, "{} is {} on one path and {} on another", subject,
             describe_value(state, form.value), describe_value(state, other.value))
      .help("where paths join, arrays must agree in dtype and rank; give it that type beforehand");
}

void for_each_array(Form& form, const std::function<void(Form&)>& visit) {
  if (form.kind == Kind::Array) visit(form);
  for (Form& item : form.items) for_each_array(item, visit);
}

void limit_to_scope(State& state, Form& form) {
  for_each_array(form, [&](Form& array) {
    for (std::optional<Int>& extent : array.extents) {
      if (extent && !state.z.is_visible(*extent)) extent.reset();
    }
  });
}

void flatten(State& state, const Form& form, const Value& value, ir::Values& values) {
  if (form.kind == Kind::Same) return;
  if (form.kind == Kind::Sequence) {
    const Values items = value.is_valid() ? items_of(value) : Values(form.items.size());
    for (std::size_t k = 0; k < items.size(); ++k) flatten(state, form.items[k], items[k], values);
    return;
  }
  const ir::Type type = carried_type(form);
  if (!value.is_valid()) {
    values.push_back(state.builder().zero(type));
  } else if (form.kind == Kind::Number) {
    values.push_back(scalar_as(state, value, type));
  } else {
    ir::Value* array = to_ir_array(state, view_of(state, value));
    values.push_back(ir::retype(state.builder(), array, type));
  }
}

Value rebuild(State& state, const Form& form,
              const std::function<ir::Value*(const ir::Type&)>& take) {
  if (form.kind == Kind::Same) return form.value;
  if (form.kind == Kind::Sequence) {
    Values items;
    for (const Form& item : form.items) items.push_back(rebuild(state, item, take));
    return language("sequence_like")(form.value, to_list(items));
  }
  ir::Value* carried = take(carried_type(form));
  if (form.kind == Kind::Number) return make_dynamic(Number{carried, is_weak_code(form.code)});
  const std::shared_ptr<Storage> storage = state.new_storage(type_from_code(form.code), {});
  storage->memory = carried;
  storage->origins = form.origins;
  storage->is_joined = true;
  for (int axis = 0; const std::optional<Int>& extent : form.extents) {
    const auto property = [&](ir::Opcode code) {
      return state.z.of(state.z.intern(code, {carried}, ir::DType::I64, axis));
    };
    const std::int64_t stride = form.strides[axis];
    storage->shape.push_back(extent ? *extent : property(ir::Opcode::Extent));
    storage->strides.push_back(stride != ir::kDynamic ? stride : property(ir::Opcode::Stride));
    ++axis;
  }
  View view(storage);
  view.is_read_only = form.is_read_only;
  return make_dynamic(view);
}

}  // namespace lanewise::frontend::numpy
