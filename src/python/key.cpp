// Each value is written as its type's address and then its contents, with their length where that
// varies, so no sequence of values reads as another.
#include "python/key.h"

#include <bit>
#include <cstring>

#include "python/errors.h"
#include "python/numpy.h"

namespace lanewise::python {
namespace {

/// In place of a type: an address follows, or the digits of an int too big for a word.
constexpr Word kIdentity = 0;
constexpr Word kBigInt = 1;

class Encoder {
 public:
  Encoder(Key& key, std::vector<nb::handle>* identities) : key_(key), identities_(identities) {}

  void value(PyObject* object, int depth) {
    constexpr int kMaxDepth = 100;
    if (depth > kMaxDepth) throw Error(PyExc_RecursionError, "tuples are nested too deeply");
    if (PyLong_CheckExact(object)) {
      integer(object);
    } else if (PyFloat_CheckExact(object)) {
      type_of(object);
      real(PyFloat_AS_DOUBLE(object));
    } else if (is_plain_tuple(object)) {
      type_of(object);
      key_.push_back(PyTuple_GET_SIZE(object));
      for (const nb::handle item : nb::borrow<nb::tuple>(object)) value(item.ptr(), depth + 1);
    } else if (PyMethod_Check(object)) {  // Each mention of `obj.method` makes a new object.
      type_of(object);
      value(PyMethod_GET_FUNCTION(object), depth + 1);
      value(PyMethod_GET_SELF(object), depth + 1);
    } else if (!is_builtin(Py_TYPE(object)) || !other_value(object, depth)) {
      key_.push_back(kIdentity);
      address(object);
    }
  }

 private:
  static bool is_builtin(PyTypeObject* type) { return (type->tp_flags & Py_TPFLAGS_HEAPTYPE) == 0; }

  /// A named tuple counts, but not a subclass whose instances have attributes of their own.
  static bool is_plain_tuple(PyObject* object) {
    return PyTuple_Check(object) && Py_TYPE(object)->tp_dictoffset == 0;
  }

  bool other_value(PyObject* object, int depth) {
    if (PyUnicode_CheckExact(object)) {
      type_of(object);
      key_.push_back(PyUnicode_KIND(object));
      bytes({static_cast<const char*>(PyUnicode_DATA(object)),
             static_cast<std::size_t>(PyUnicode_GET_LENGTH(object) * PyUnicode_KIND(object))});
    } else if (PyBytes_CheckExact(object)) {
      type_of(object);
      bytes({PyBytes_AS_STRING(object), static_cast<std::size_t>(PyBytes_GET_SIZE(object))});
    } else if (PyComplex_CheckExact(object)) {
      type_of(object);
      real(PyComplex_RealAsDouble(object));
      real(PyComplex_ImagAsDouble(object));
    } else if (PyRange_Check(object) || PySlice_Check(object)) {
      type_of(object);
      for (const char* part : {"start", "stop", "step"}) {
        value(nb::getattr(object, part).ptr(), depth + 1);
      }
    } else if (const auto scalar = numpy_scalar_bytes(object)) {
      type_of(object);
      bytes(*scalar);
    } else {
      return false;
    }
    return true;
  }

  void integer(PyObject* object) {
    int overflow = 0;
    const std::int64_t small = PyLong_AsLongAndOverflow(object, &overflow);
    if (overflow == 0) {
      type_of(object);
      key_.push_back(small);
    } else {
      key_.push_back(kBigInt);
      value(checked(PyNumber_ToBase(object, 16)).ptr(), 0);
    }
  }

  void real(double number) { key_.push_back(std::bit_cast<Word>(number)); }

  void bytes(std::string_view text) {
    key_.push_back(text.size());
    const std::size_t count = (text.size() / sizeof(Word)) + 1;
    Word* words = key_.extend(count);
    words[count - 1] = 0;
    std::memcpy(words, text.data(), text.size());
  }

  void type_of(PyObject* object) {
    PyTypeObject* type = Py_TYPE(object);
    if (is_builtin(type)) {
      key_.push_back(std::bit_cast<Word>(type));
    } else {
      address(reinterpret_cast<PyObject*>(type));
    }
  }

  void address(PyObject* object) {
    key_.push_back(std::bit_cast<Word>(object));
    if (identities_ != nullptr) identities_->emplace_back(object);
  }

  Key& key_;
  std::vector<nb::handle>* identities_;
};

}  // namespace

void append_static_value(nb::handle object, Key& key, std::vector<nb::handle>* identities) {
  Encoder(key, identities).value(object.ptr(), 0);
}

bool is_same_static_value(nb::handle a, nb::handle b) {
  Key key_a;
  Key key_b;
  append_static_value(a, key_a);
  append_static_value(b, key_b);
  return bytes_of(key_a) == bytes_of(key_b);
}

}  // namespace lanewise::python
