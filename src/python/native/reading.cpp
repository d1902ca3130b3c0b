#include "python/native/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "python/array.h"
#include "python/autodiff/interception.h"
#include "python/errors.h"
#include "python/native/numpy_objects.h"
#include "python/numpy.h"
#include "python/torch.h"
#include "runtime/cpu/cpu_device.h"

namespace lanewise::python::native {
namespace {

using Kind = Expectation::Kind;
using Source = numpy::Input::Source;

int first_alike(PyObject* object, std::span<PyObject* const> earlier) {
  return static_cast<int>(std::ranges::find(earlier, object) - earlier.begin());
}

/// A tensor may then carry a tangent, although it requires no grad.
bool is_torch_in_forward_mode() {
  static PyObject* module = nullptr;
  if (module == nullptr) module = nb::module_::import_("torch.autograd.forward_ad").release().ptr();
  return nb::cast<int>(nb::getattr(module, "_current_level", nb::int_(-1))) >= 0;
}

}  // namespace

nb::object boundary(const char* name) {
  return nb::module_::import_("lanewise._native.boundary").attr(name);
}

PyObject* Reading::fetch(const numpy::Input& input) {
  if (input.source == Source::Argument) [[likely]] {
    return arguments_[input.position];
  }
  if (input.source == Source::Captured) return input.key.ptr();
  PyObject* parent = objects[input.parent];
  PyObject* part = nullptr;
  if (input.source == Source::Item) {
    part = PySequence_GetItem(parent, input.position);
  } else {
    part = (input.source == Source::Entry ? PyObject_GetItem : PyObject_GetAttr)(parent,
                                                                                 input.key.ptr());
  }
  if (part != nullptr) return loans.hold(nb::steal(part));
  if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
  PyErr_Clear();  // If the function does need it, translating again reports that.
  return nullptr;
}

void Reading::read_number(const Expectation& expected, PyObject* object) {
  const ir::Type& type = expected.ir_type;
  Word* words = block.extend(type.shape().size());
  if (!expected.is_weak) return read_numpy_scalar(object, type, words);
  if (type.is_aggregate()) {
    words[0] = std::bit_cast<Word>(PyComplex_RealAsDouble(object));
    words[1] = std::bit_cast<Word>(PyComplex_ImagAsDouble(object));
  } else if (is_float(type.dtype())) {
    words[0] = std::bit_cast<Word>(PyFloat_AS_DOUBLE(object));
  } else {
    int overflow = 0;
    words[0] = PyLong_AsLongAndOverflow(object, &overflow);
    if (overflow != 0) throw Error(PyExc_OverflowError, "a Python int must fit in 64 bits");
  }
}

BorrowedArray Reading::borrow_foreign(const ArrayReader& reader, PyObject* object,
                                      bool& is_complex) {
  PyObject* plain = object;
  if (Interception::current() && ArrayObject::from(object) != nullptr) [[unlikely]] {
    Interception::current().attr("lending")(nb::handle(object));
  }
  // A kernel's reader would give the tensor a `.grad`.
  if (reader.read == read_torch && nb::getattr(object, "requires_grad").is(Py_True)) {
    plain = loans.hold(nb::handle(object).attr("detach")());
    requires_grad = true;
  }
  if (reader.read == read_torch && is_torch_in_forward_mode()) requires_grad = true;
  try {
    return reader(plain, loans);
  } catch (const Error&) {
    const nb::object parts = boundary("complex_parts")(nb::handle(plain));
    if (parts.is_none()) throw;
    is_complex = true;
    return choose_reader(parts.ptr())(loans.hold(parts), loans);
  }
}

runtime::Device* Reading::read_array(const Expectation& expected, PyObject* object,
                                     runtime::ArrayLayout& layout) {
  bool is_complex = false;
  const BorrowedArray array =
      expected.reader.read == nullptr
          ? BorrowedArray{read_ndarray(object, loans, is_complex), &runtime::cpu::device(), object}
          : borrow_foreign(expected.reader, object, is_complex);
  const int element_rank = is_complex ? 1 : 0;
  const int rank = array.view.axis_count - element_rank;
  if (rank > runtime::kMaxRank) {
    throw Error(PyExc_ValueError,
                fmt::format("an array may have at most {} axes", runtime::kMaxRank));
  }
  ArrayInput& entry = *arrays.extend(1);
  entry.input = static_cast<int>(objects.size()) - 1;
  entry.first_word = block.size();
  entry.read_only = array.view.read_only;
  if (entry.read_only && entry.input < 64) read_only_inputs |= std::uint64_t{1} << entry.input;
  entry.owner = array.owner;
  entry.is_versioned = array.is_versioned;
  // An array with no axes has a static type, so it passes only its address.
  std::array<Word, 2> scratch{};
  Word* words =
      rank == 0 ? scratch.data()
                : block.extend(runtime::dynamic_word_count(array.view.axis_count, element_rank));
  if (!runtime::describe(array.view, element_rank, layout, entry.footprint, words)) {
    refuse_misaligned(array.view.dtype);
  }
  if (rank == 0) block.push_back(scratch[0]);
  entry.footprint.is_written = expected.is_written;
  entry.address = words[0];
  return array.device;
}

bool Reading::read(const Expectation& expected, std::span<const Expectation> all) {
  if (expected.is_journal()) [[unlikely]] {
    objects.push_back(nullptr);
    arrays.push_back(
        {static_cast<int>(&expected - all.data()), static_cast<std::uint32_t>(block.size())});
    block.push_back(0);
    return true;
  }
  PyObject* object = fetch(expected.input);
  if (object == nullptr || !nb::handle(object).type().is(expected.type)) return false;
  objects.push_back(object);
  switch (expected.kind) {
    case Kind::Static:
      return expected.value.is(object) || expected.value.equal(nb::handle(object));
    case Kind::Sequence:
      return PySequence_Size(object) == expected.length;
    case Kind::Object:
      return first_alike(object, objects.span()) == expected.first_alike;
    case Kind::Number:
      read_number(expected, object);
      return true;
    case Kind::Array:
      break;
  }
  runtime::ArrayLayout layout;
  return read_array(expected, object, layout) == expected.device &&
         std::memcmp(&layout, &expected.layout, sizeof(layout)) == 0;
}

Expectation Reading::examine(const numpy::Input& input, nb::handle object) {
  Expectation found{input};
  objects.push_back(object.ptr());
  if (found.is_journal()) {
    found.kind = Kind::Array;
    found.ir_type = ir::Type(ir::ArrayType{ir::DType::U64, {}, {{numpy::kJournalWords, 1}}});
    block.push_back(0);
    return found;
  }
  found.type = nb::borrow(object.type());
  const nb::object verdict = boundary("classify")(object);
  found.kind = static_cast<Kind>(nb::cast<int>(verdict[0]));
  if (found.kind == Kind::Static) found.value = nb::borrow(object);
  if (found.kind == Kind::Sequence) found.length = PySequence_Size(object.ptr());
  if (found.kind == Kind::Object) found.first_alike = first_alike(object.ptr(), objects.span());
  if (found.kind == Kind::Number) {
    const int code = nb::cast<int>(verdict[1]);
    found.ir_type = numpy::type_from_code(code);
    found.is_weak = numpy::is_weak_code(code);
    read_number(found, object.ptr());
  } else if (found.kind == Kind::Array) {
    const ArrayReader reader = choose_reader(object.ptr());
    if (!is_numpy_array_type(Py_TYPE(object.ptr()))) found.reader = reader;
    found.device = read_array(found, object.ptr(), found.layout);
    found.ir_type = ir::Type(found.layout.type());
  }
  return found;
}

void Reading::open_journals(std::span<const Expectation> all) {
  const auto is_journal = [&](const ArrayInput& array) { return all[array.input].is_journal(); };
  const std::size_t size = std::ranges::count_if(arrays.span(), is_journal) * numpy::kJournalWords;
  Word* next = journals.extend(size);
  std::fill_n(next, size, 0);
  for (const ArrayInput& array : arrays.span()) {
    if (!is_journal(array)) continue;
    block[array.first_word] = std::bit_cast<Word>(next);
    next += numpy::kJournalWords;
  }
}

}  // namespace lanewise::python::native
