// A func is translated once for each key: its static arguments, the types of its runtime ones, and
// the state that decides whether its loops are parallel. The symbols among the arguments become
// parameters, and those in the result become what the function yields.
#include "frontend/kernel/funcs.h"

#include <algorithm>

#include "frontend/kernel/dialect.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"
#include "frontend/kernel/real_funcs.h"
#include "frontend/kernel/references.h"
#include "frontend/kernel/structs.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {
namespace {

constexpr int kMaxCallDepth = 200;
/// An error in a deep recursion shows only the outermost calls.
constexpr int kMaxCallsShown = 12;

/// Calls `visit` on each IR value in a symbol, which it may replace.
template <typename Visitor>
void for_each_operand(Symbol::Content& content, const Visitor& visit) {
  if (auto* number = std::get_if<ir::Value*>(&content)) {
    visit(*number);
  } else if (auto* array = std::get_if<Array>(&content)) {
    visit(array->root);
  } else {
    auto& reference = std::get<Reference>(content);
    visit(reference.root);
    for (ir::Value*& index : reference.indices) visit(index);
    for (Pick& pick : reference.picks) {
      if (pick.index != nullptr) visit(pick.index);
    }
  }
}

/// What tells one translation of a func from another, and the operands of a call to it.
struct Key {
  std::string text;
  Values by_identity;
  ir::Values operands;

  void add(State& state, const Value& value) {
    state.check_stack();
    PyObject* object = value.ptr();
    if (is_symbol(value)) {
      add_symbol(state, value);
    } else if (PyLong_CheckExact(object) || PyFloat_CheckExact(object) ||
               PyUnicode_CheckExact(object)) {
      text += to_repr(value);
    } else if (PyTuple_CheckExact(object) || PyList_CheckExact(object)) {
      add_all(state, PyList_Check(object) ? '[' : '(', items_of(value));
    } else if (PyDict_CheckExact(object)) {
      add_all(state, '{', items_of(checked(PyDict_Items(object))));
    } else if (is_record(value) && (is_struct(value) || holds_symbol(value))) {
      add_all(state, '$', {nb::borrow(value.type()), struct_type_of(value), members_of(value)});
    } else if (PyMethod_Check(object)) {
      add_all(state, '<', {value.attr("__func__"), value.attr("__self__")});
    } else {
      text += fmt::format("@{}", static_cast<const void*>(object));
      by_identity.push_back(value);
    }
    text += ',';
  }

  void add_all(State& state, char opening, const Values& values) {
    text += opening;
    for (const Value& value : values) add(state, value);
    text += ')';
  }

  void add_symbol(State& state, const Value& value) {
    if (const auto* array = state.get<Array>(value)) {
      text += fmt::format("array {}", static_cast<int>(array->bounds));
    } else if (const auto* reference = state.get<Reference>(value)) {
      text += fmt::format("reference {} {}", static_cast<int>(reference->bounds), reference->site);
      for (const Pick& pick : reference->picks) {
        text += fmt::format(" pick {}", static_cast<int>(pick.kind));
        for (const int position : pick.positions) text += fmt::format(" {}", position);
      }
    }
    Symbol::Content content = as_symbol(value)->content;
    for_each_operand(content, [&](ir::Value* operand) {
      text += '%' + ir::to_string(operand->type);
      operands.push_back(operand);
    });
  }
};

/// A by-value argument: numbers become runtime values, except in tuples, and the rest passes
/// through.
Value copy_of(State& state, const Value& value) {
  state.check_stack();
  if (is_number(value)) return state.symbol(to_ir(state, value));
  if (is_struct(value)) return runtime_struct(state, value);
  if (PyList_CheckExact(value.ptr())) {
    Values items = items_of(value);
    for (Value& item : items) item = copy_of(state, item);
    return to_list(items);
  }
  return snapshot(state, value);
}

void check_array_argument(State& state, nb::handle name, const Value& value, nb::handle wanted) {
  const ir::ArrayType* type = state.array_type(first_leaf(value));
  const auto allows = [&](const char* property, const Value& actual) {
    const Value required = wanted.attr(property);
    return required.is_none() || required.equal(actual);
  };
  if (is_struct_array(value)) {
    wanted.attr("_check_structs")(struct_type_of(value));
    if (allows("ndim", nb::int_(type->rank()))) return;
  } else if (type != nullptr && wanted.attr("_struct_type").is_none() &&
             allows("dtype", from_dtype(type->dtype)) && allows("ndim", nb::int_(type->rank())) &&
             allows("element_shape", from_shape(type->element)) &&
             allows("element_dim", nb::int_(type->element.rank))) {
    return;
  }
  throw state.error(ErrorKind::Type, "the argument {} must be an {}, not {}", to_repr(name),
                    to_repr(wanted), type == nullptr ? describe(value) : describe(ir::Type(*type)));
}

/// What a parameter with this annotation receives.
Value pass(State& state, nb::handle name, const Value& value, nb::handle annotation) {
  const Language& known = language();
  if (is_instance(annotation, known.template_) || is_instance(annotation, known.tensor_type)) {
    return value;
  }
  if (is_instance(annotation, known.ndarray_type)) {
    check_array_argument(state, name, value, annotation);
    if (to_text(annotation.attr("boundary")) != "clamp" || is_record(value)) return value;
    return state.symbol(
        Array{state.array(value, [&] { return to_text(name); }).root, ir::Bounds::Clamp});
  }
  // A class is that of a dataclass, whose members are read where they are used.
  if (annotation.is_none() || PyType_Check(annotation.ptr())) return copy_of(state, value);
  if (is_instance(annotation, known.struct_type)) return convert_struct(state, value, annotation);
  const bool is_scalar = is_instance(annotation, known.dtype);
  ir::Value* number = is_scalar ? to_ir(state, value, to_dtype(annotation)) : to_ir(state, value);
  // As in Taichi, a scalar annotation casts a vector too, and a vector's checks only the shape.
  if (!is_scalar && number->type.shape() != shape_of_type(annotation)) {
    throw state.error(ErrorKind::Type, "the argument {} must be a {}, not {}", to_repr(name),
                      to_repr(annotation), describe(number->type));
  }
  return state.symbol(number);
}

/// Whether a func that gets this argument is walked in place of each call. What it does to its
/// caller's list must happen every time, and no parameter can stand for a symbol inside an object.
bool needs_inlining(const Value& value, nb::handle annotation) {
  const Language& known = language();
  const bool is_mutable = PyList_Check(value.ptr()) || PyDict_Check(value.ptr());
  return (is_mutable && is_instance(annotation, known.template_)) ||
         std::ranges::any_of(
             std::array{known.runtime_range, known.ndrange, known.grouped, known.text},
             [&](nb::handle holder) { return is_instance(value, holder); });
}

/// Builds the IR function of a new instance.
void instantiate(State& state, const Definition& func, Values arguments, Instance& instance) {
  const int index = state.translation.module.add(func.name);
  ir::Function& function = state.translation.module[index];
  Frame frame(function, state.options);
  const Override<Frame*> inside(state.frame, &frame);
  for (Value& argument : arguments) {
    argument = map_symbols(argument, [&](const Value& symbol) {
      Symbol::Content content = as_symbol(symbol)->content;
      for_each_operand(content, [&](ir::Value*& operand) {
        const ir::Value* passed = operand;
        operand = function.add_argument(function.body(), operand->type);
        if (operand->type.is_array()) state.inputs.follow(operand, passed);
      });
      return state.symbol(std::move(content));
    });
  }
  if (func.is_real) declare_real(state, func, instance, index);
  instance.result = Dialect(state, func, Dialect::Role::Func).run(arguments);
  function.body().yields.clear();
  map_symbols(instance.result, [&](const Value& symbol) {
    if (const auto* number = state.get<ir::Value*>(symbol))
      function.body().yields.push_back(*number);
    return symbol;
  });
  instance.function = index;
  instance.captures = std::move(frame.captures);
  instance.pending_loop = state.pending_loop;
}

Value call_instance(State& state, const Instance& instance, ir::Values operands) {
  for (const Capture& capture : instance.captures) {
    operands.push_back(
        state.capture(capture.object, capture.parameter->type, [&] { return capture.name; }));
  }
  const ir::Module& module = state.translation.module;
  const ir::Op* call = state.builder().call(module, instance.function, operands);
  state.pending_loop = instance.pending_loop;
  auto next_result = call->results.begin();
  return map_symbols(instance.result, [&](const Value& symbol) {
    const auto* array = std::get_if<Array>(&as_symbol(symbol)->content);
    if (array == nullptr) return state.symbol(*next_result++);
    const ir::Values& parameters = module[instance.function].parameters();
    const auto position = std::ranges::find(parameters, array->root) - parameters.begin();
    if (position == std::ssize(parameters)) {
      throw state.error(ErrorKind::Type, "a func cannot return a SharedArray that it made")
          .help("make it in the caller, and pass it as a lw.template()");
    }
    return state.symbol(Array{operands[position], array->bounds});
  });
}

/// Runs `walk`, and adds this call to the chain of an error in it.
template <typename Walk>
auto within_call(State& state, const Walk& walk) {
  state.count_expansion();
  const Override depth(state.call_depth, state.call_depth + 1);
  if (state.call_depth > kMaxCallDepth) {
    throw state.error(ErrorKind::General, "recursion is more than {} calls deep", kMaxCallDepth)
        .help("a func is inlined, so its recursion must end on a static condition");
  }
  try {
    return walk();
  } catch (CompileError& error) {
    if (state.call_depth <= kMaxCallsShown) {
      error.called_from(state.span(), state.location.definition->name);
    }
    throw;
  }
}

Value call_with_key(State& state, const Definition& func, const Arguments& arguments) {
  Values values = bind_arguments(state, func.function, arguments);
  const Values& names = func.parameters;
  bool is_inlined = false;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Value annotation = func.annotation(names[k]);
    if (func.is_real) values[k] = real_argument(state, names[k], values[k], annotation);
    values[k] = pass(state, names[k], values[k], annotation);
    is_inlined |= needs_inlining(values[k], annotation);
  }
  if (is_inlined) {
    return within_call(state,
                       [&] { return Dialect(state, func, Dialect::Role::Func).run(values); });
  }

  Key key{fmt::format("{} {} {} {} {}", static_cast<const void*>(&func), state.is_nested,
                      state.pending_loop.serial, state.pending_loop.threads,
                      state.pending_loop.block_size)};
  // A func that a real_func calls may be under way further out too, and still end.
  key.text += fmt::format(" {}", static_cast<const void*>(state.real_func));
  key.add_all(state, '(', values);
  const auto [entry, is_new] = state.instances.try_emplace(key.text);
  Instance& instance = entry->second;
  const int gradient_reads = state.inputs.gradient_reads();
  if (is_new) {
    instance.keyed_by_identity = std::move(key.by_identity);
    const auto walk = [&] { instantiate(state, func, values, instance); };
    within_call(state, [&] { func.is_real ? settle_captures(state, instance, walk) : walk(); });
  } else if (instance.function < 0) {
    throw state
        .error(ErrorKind::General, "the recursion of '{}' never ends at compile time", func.name)
        .help(
            "a func is inlined, so its recursion must end on a lw.template() argument; or use "
            "@lw.real_func");
  }
  Value result = call_instance(state, instance, std::move(key.operands));
  if (state.inputs.gradient_reads() != gradient_reads) state.instances.erase(key.text);
  return result;
}

}  // namespace

Value call_func(State& state, const Definition& func, const Arguments& arguments) {
  if (state.is_nested && nb::cast<bool>(func.original.attr("requires_top_level"))) {
    throw state
        .error(ErrorKind::Syntax, "'{}' must be called at the top level of a kernel", func.name)
        .help("it has requires_top_level=True, so no runtime if, for or while may enclose it");
  }
  if (!func.is_real) return call_with_key(state, func, arguments);
  const Override serial(state.is_nested, true);
  const Override config(state.pending_loop, LoopConfig{});
  const Override inside(state.real_func, &func);
  return call_with_key(state, func, arguments);
}

Value call_library(State& state, const Definition& function, const Arguments& arguments) {
  const Values values = bind_arguments(state, function.function, arguments);
  const Override config(state.pending_loop, LoopConfig{});
  return Dialect(state, function, Dialect::Role::Library).run(values);
}

}  // namespace lanewise::frontend::kernel
