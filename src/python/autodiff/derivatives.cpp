#include "python/autodiff/derivatives.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/unused_parameters.h"
#include "python/array.h"
#include "python/errors.h"

namespace lanewise::python {

using autodiff::Mode;
using autodiff::Start;

struct Derivatives::Variant {
  Variant(const Specialization& primal, const autodiff::Request& request)
      : companions(request.companions), differentiator(primal.module(), primal.sites(), request) {}

  std::vector<std::optional<ir::Type>> companions;
  autodiff::Differentiator differentiator;
  /// By `Start`; forward mode has only the first.
  std::array<std::unique_ptr<Specialization>, 3> code;
  /// Fields among the companions, which the key names by address.
  std::vector<nb::object> fields;
};

namespace {

/// A reverse pass would need the cells that were active in its time, and nothing saves those.
void refuse_sparse(const ir::ArrayType& type, const Signature& signature) {
  if (!type.sparsity) return;
  throw Error(PyExc_NotImplementedError,
              signature.kernel_name + "(): gradients with sparse fields are not supported yet");
}

Signature with_companions(const Specialization& primal, const char* suffix) {
  Signature signature = primal.signature();
  for (const Specialization::Input& input : primal.inputs()) {
    if (!input.type->is_array()) continue;
    const ir::ArrayType& type = input.type->array();
    refuse_sparse(type, signature);
    signature.parameters.push_back({.kind = Parameter::Kind::Array,
                                    .dtype = type.dtype,
                                    .shape = type.element,
                                    .element_rank = type.element.rank,
                                    .rank = type.rank(),
                                    .is_tensor = true,
                                    .name = nb::str((input.name + suffix).c_str())});
  }
  signature.kernel_name += suffix;
  return signature;
}

/// `words` is not read for a static type.
bool have_same_indices(const ir::ArrayType& a, const Word* a_words, const ir::ArrayType& b,
                       const Word* b_words) {
  const auto extent = [](const ir::ArrayType& type, const Word* words, int axis) {
    const std::int64_t known = type.axes[axis].extent;
    return known != ir::kDynamic ? known : static_cast<std::int64_t>(words[1 + axis]);
  };
  if (a.dtype != b.dtype || a.element != b.element || a.rank() != b.rank()) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (extent(a, a_words, axis) != extent(b, b_words, axis)) return false;
    if (a.axes[axis].origin != b.axes[axis].origin) return false;
  }
  return true;
}

}  // namespace

Derivatives::Derivatives(const Specialization& primal)
    : primal_(primal),
      signatures_{with_companions(primal, ".dual"), with_companions(primal, ".grad")} {
  for (std::size_t k = 0; k < primal.inputs().size(); ++k) {
    if (primal.inputs()[k].type->is_array()) arrays.push_back(k);
  }
}

Derivatives::~Derivatives() = default;

Derivatives::Bound::Bound(Derivatives& owner, Mode mode, std::span<PyObject* const> objects)
    : owner_(owner),
      objects_(objects),
      signature_(owner.signatures_[static_cast<int>(mode)]),
      arguments_(signature_, objects.data()) {
  words_.reserve(owner.primal_.inputs().size());
  for (const Specialization::Input& input : owner.primal_.inputs()) {
    words_.push_back(input.argument >= 0 ? arguments_.words_of(arguments_[input.argument])
                                         : owner.primal_.words_of(input));
  }
  aliases_ = find_aliases();
  std::string key(bytes_of(arguments_.key()));
  key += static_cast<char>(mode);
  for (const auto& [alias, original] : aliases_) key += fmt::format("{}={} ", alias, original);
  auto found = owner.variants_.find(key);
  if (found == owner.variants_.end()) {
    found = owner.variants_.try_emplace(std::move(key), make_variant(mode)).first;
  }
  variant_ = found->second.get();
  check_extents();
  if (!differentiator().is_constant()) check_overlaps();
}

Derivatives::Bound::Aliases Derivatives::Bound::find_aliases() const {
  const std::vector<std::size_t>& arrays = owner_.arrays;
  const std::span companions = objects_.last(arrays.size());
  const auto& inputs = owner_.primal_.inputs();
  const auto are_same = [&](std::size_t a, std::size_t b) {
    const ir::Type& type = *inputs[a].type;
    return *words_[a] == *words_[b] && type == *inputs[b].type &&
           std::equal(words_[a], words_[a] + word_count(type), words_[b]);
  };
  Aliases aliases;
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    for (std::size_t earlier = 0; earlier < k; ++earlier) {
      if (companions[k] != companions[earlier] || !are_same(arrays[k], arrays[earlier])) continue;
      aliases.emplace_back(arrays[k], arrays[earlier]);
      break;
    }
  }
  return aliases;
}

std::unique_ptr<Derivatives::Variant> Derivatives::Bound::make_variant(Mode mode) const {
  const Specialization& primal = owner_.primal_;
  const Session& session = primal.session();
  autodiff::Request request{.mode = mode,
                            .aliases = aliases_,
                            .in_order = session.thread_count == 1 && session.device.is_host(),
                            .is_for_gpu = !session.device.is_host()};
  request.companions.resize(primal.inputs().size());
  std::vector<nb::object> fields;
  const std::vector<frontend::Argument> all = arguments_.for_translation();
  for (std::size_t position = all.size() - owner_.arrays.size();
       const std::size_t parameter : owner_.arrays) {
    const frontend::Argument& companion = all[position++];
    if (const auto* type = std::get_if<ir::Type>(&companion)) {
      request.companions[parameter] = *type;
    } else if (const nb::handle object = std::get<nb::handle>(companion); !object.is_none()) {
      const ArrayObject* field = ArrayObject::from(object);
      if (field == nullptr) throw Error(PyExc_TypeError, "a gradient must be one array");
      request.companions[parameter] = ir::Type(field->get().static_type());
      refuse_sparse(field->get().static_type(), signature_);
      fields.push_back(nb::borrow(object));
    }
    if (request.companions[parameter] && !is_float(primal.inputs()[parameter].type->dtype())) {
      throw Error(PyExc_TypeError, signature_.context_of(position - 1) + "integers are constants");
    }
  }
  auto variant = std::make_unique<Variant>(primal, request);
  variant->fields = std::move(fields);
  return variant;
}

void Derivatives::Bound::check_extents() const {
  for (std::size_t position = objects_.size() - owner_.arrays.size();
       const std::size_t parameter : owner_.arrays) {
    if (const std::optional<ir::Type>& type = variant_->companions[parameter]) {
      const Word* words =
          type->array().is_static() ? nullptr : arguments_.words_of(arguments_[position]);
      const ir::ArrayType& own = owner_.primal_.inputs()[parameter].type->array();
      if (!have_same_indices(own, words_[parameter], type->array(), words)) {
        throw Error(PyExc_ValueError, signature_.context_of(position) +
                                          "its dtype, shape or offset is not that of its array");
      }
    }
    ++position;
  }
}

void Derivatives::Bound::check_overlaps() const {
  runtime::SmallVector<runtime::Footprint, 32> primals;
  runtime::SmallVector<runtime::Footprint, 32> companions;
  const auto& inputs = owner_.primal_.inputs();
  for (std::size_t next = objects_.size() - owner_.arrays.size();
       const std::size_t parameter : owner_.arrays) {
    const std::size_t position = next++;
    if (std::ranges::count(aliases_, parameter, &Aliases::value_type::first) != 0) continue;
    const Specialization::Input& input = inputs[parameter];
    runtime::Footprint& own = *primals.extend(1) =
        input.argument >= 0 ? arguments_[input.argument].footprint : input.footprint;
    own.is_written = input.is_written || std::ranges::any_of(aliases_, [&](const auto& alias) {
                       return alias.second == parameter && inputs[alias.first].is_written;
                     });
    const ArrayObject* ours = ArrayObject::from(objects_[position]);
    if (objects_[position] == Py_None || (ours != nullptr && ours->is_field())) continue;
    (*companions.extend(1) = arguments_[position].footprint).is_written = true;
  }
  const bool is_primal = runtime::any_written_overlaps(primals.span());
  if (!is_primal && !runtime::any_written_overlaps(companions.span())) return;
  throw Error(PyExc_ValueError,
              fmt::format("cannot differentiate {}(): {} overlaps another, or itself; pass a copy",
                          owner_.primal_.signature().kernel_name,
                          is_primal ? "an array that it writes" : "the gradient of an array"));
}

autodiff::Differentiator& Derivatives::Bound::differentiator() const {
  return variant_->differentiator;
}

autodiff::Box Derivatives::Bound::box_of(const autodiff::Reach& reach) const {
  return reach.box(words_);
}

bool Derivatives::Bound::is_at_risk() const {
  return std::ranges::any_of(differentiator().needs(Start::Outputs).risks, [&](const auto& risk) {
    return autodiff::intersect(box_of(risk.first), box_of(risk.second));
  });
}

std::unique_ptr<Specialization> Derivatives::Bound::specialize(
    ir::Module module, const std::vector<std::size_t>& twins) const {
  frontend::Translation translation = owner_.primal_.translation_for(std::move(module));
  for (std::size_t next = objects_.size() - owner_.arrays.size();
       const std::size_t parameter : owner_.arrays) {
    const std::size_t position = next++;
    if (!variant_->companions[parameter]) continue;
    frontend::Binding binding;
    binding.name = signature_.parameters[position].name.c_str();
    if (const ArrayObject* ours = ArrayObject::from(objects_[position]); ours && ours->is_field()) {
      binding.captured = nb::borrow(objects_[position]);
    } else {
      binding.argument = static_cast<int>(position);
    }
    translation.bindings.insert(translation.bindings.end(),
                                1 + std::ranges::count(twins, parameter), binding);
  }
  frontend::drop_unused_parameters(translation);
  return std::make_unique<Specialization>(std::move(translation), signature_, arguments_,
                                          owner_.primal_.session());
}

void Derivatives::Bound::reverse(Start start, std::uint64_t random_key) {
  std::unique_ptr<Specialization>& code = variant_->code[static_cast<int>(start)];
  if (!code) {
    std::vector<std::size_t> twins;
    ir::Module module = differentiator().reverse(start, &twins);
    code = specialize(std::move(module), twins);
  }
  code->run(arguments_, random_key);
}

nb::object Derivatives::Bound::forward() {
  std::unique_ptr<Specialization>& code = variant_->code.front();
  if (!code) code = specialize(differentiator().forward());
  return code->run(arguments_);
}

std::vector<const Specialization*> Derivatives::compiled() const {
  std::vector<const Specialization*> all;
  for (const auto& [key, variant] : variants_) {
    for (const auto& code : variant->code) {
      if (code) all.push_back(code.get());
    }
  }
  return all;
}

bool Derivatives::captures(const runtime::Buffer& buffer) const {
  return std::ranges::any_of(compiled(), [&](const auto* code) { return code->captures(buffer); });
}

std::string Derivatives::report() const {
  std::vector<std::string> parts;
  for (const Specialization* code : compiled()) parts.push_back(code->report());
  std::ranges::sort(parts);
  std::string text;
  for (const std::string& part : parts) text += part;
  return text;
}

int Derivatives::traverse(visitproc visit, void* arg) const {
  for (const auto& [key, variant] : variants_) {
    for (const nb::object& field : variant->fields) Py_VISIT(field.ptr());
  }
  for (const Specialization* code : compiled()) {
    if (const int stop = code->traverse(visit, arg)) return stop;
  }
  for (const Signature& signature : signatures_) {
    if (const int stop = signature.traverse(visit, arg)) return stop;
  }
  return 0;
}

}  // namespace lanewise::python
