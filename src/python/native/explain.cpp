// What a variant can tell without running: its report, and the shapes of its results.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "python/errors.h"
#include "python/native/variant.h"

namespace lanewise::python::native {
namespace {

using Kind = numpy::Result::Kind;

/// Works out extents from the arguments, which includes elements of arrays that are only read.
struct ShapeReader {
  const numpy::Translation& translation;
  std::span<const Expectation> inputs;
  const Reading& reading;
  std::size_t next_array = 0;
  std::unordered_map<const ir::Value*, ir::Scalar> known{};

  [[noreturn]] static void refuse() {
    throw Error(PyExc_ValueError, "the shape of a result cannot be told without running");
  }

  [[nodiscard]] const Word* words_of(const ir::Value* parameter) const {
    const Word* words = reading.block.data();
    for (const ir::Value* other : translation.module.entry().parameters()) {
      if (other == parameter) return words;
      words += word_count(other->type);
    }
    refuse();
  }

  ir::Scalar load(const ir::Access& access) {
    const Word* words = words_of(access.array);
    const auto arrays = reading.arrays.span();
    const auto array =
        std::ranges::find(arrays, words - reading.block.data(), &ArrayInput::first_word);
    const Expectation& input = inputs[array->input];
    if (input.is_written || !input.device->is_host() || access.array->type.shape().rank != 0)
      refuse();
    Word address = words[0];
    for (std::size_t axis = 0; axis < access.indices.size(); ++axis) {
      const Word index = evaluate(access.indices[axis]).bits;
      if (index >= words[1 + axis]) throw Error(PyExc_IndexError, "an index is out of bounds");
      address += index * words[1 + access.indices.size() + axis] * byte_size(input.layout.dtype);
    }
    return ir::Scalar::load(input.layout.dtype, std::bit_cast<const void*>(address));
  }

  ir::Scalar evaluate(const ir::Value* value) {
    if (const auto constant = value->constant()) return *constant;
    if (const auto found = known.find(value); found != known.end()) return found->second;
    const ir::Op* op = value->def;
    if (!value->type.is_scalar()) refuse();
    if (op == nullptr) return {value->dtype(), *words_of(value)};
    if (op->code == ir::Opcode::Load) return load(ir::Access(*op));
    if (op->code == ir::Opcode::Extent) {
      return {value->dtype(), words_of(op->operands[0])[1 + op->attributes.immediate]};
    }
    if (!is_elementwise(op->code)) refuse();
    std::vector<ir::Scalar> operands;
    for (const ir::Value* operand : op->operands) operands.push_back(evaluate(operand));
    return known[value] = ir::evaluate(op->code, value->dtype(), operands);
  }

  nb::object shape_of(const numpy::Result& result) {
    nb::list items;
    switch (result.kind) {
      case Kind::Static:
        if (result.value.is_none()) return nb::none();
        return nb::tuple(nb::getattr(result.value, "shape", nb::tuple()));
      case Kind::Input:
        return nb::tuple(nb::getattr(reading.objects[result.input], "shape", nb::tuple()));
      case Kind::Number:
      case Kind::Choice:
        break;
      case Kind::Array:
        for (const ir::Value* extent : translation.result_shapes[next_array++]) {
          if (evaluate(extent).as_int() < 0)
            throw Error(PyExc_ValueError, "negative dimensions are not allowed");
          items.append(evaluate(extent).as_int());
        }
        break;
      case Kind::Tuple:
      case Kind::List:
        for (const numpy::Result& item : result.items) items.append(shape_of(item));
    }
    return nb::tuple(items);
  }
};

}  // namespace

nb::object Variant::return_shape(const Reading& reading) const {
  return ShapeReader{translation_, inputs_, reading}.shape_of(translation_.result);
}

std::string Variant::report() const {
  std::string heading;
  for (const Expectation& input : inputs_) {
    const bool has_type =
        input.kind == Expectation::Kind::Number || input.kind == Expectation::Kind::Array;
    if (input.is_journal() || (!has_type && input.kind != Expectation::Kind::Static)) continue;
    heading += (heading.empty() ? "" : ", ") + input.input.path +
               (has_type ? ": " + to_string(input.ir_type) : " = " + brief_repr(input.value));
  }
  auto remarks = translation_.remarks;
  const SiteTable& sites = translation_.sites;
  std::ranges::stable_sort(remarks, {},
                           [&](const auto& remark) { return sites[remark.first].span.line; });
  std::string text = executables_.report(sites, [&](compiler::Variant variant) {
    std::string lines = fmt::format("{}({}){}{}{}\n", signature_.kernel_name, heading,
                                    settings_.speculates ? "" : ", for any sizes",
                                    settings_.arguments_overlap ? ", for overlapping arrays" : "",
                                    variant.huge ? ", for huge arrays" : "");
    for (const auto& [site, remark] : remarks)
      lines += fmt::format("{}: {}\n", sites[site].span.position(), remark);
    return lines;
  });
  for (const std::shared_ptr<Variant>& reverse : reverses_) text += reverse->report();
  return text;
}

}  // namespace lanewise::python::native
