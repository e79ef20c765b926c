// Describes the values that need no Python code: numbers, None, buffers, and arrays of numbers.
#pragma once

#include <Python.h>
#include <cubind.h>
#include <structmember.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace speedups {

/// What the package tells the extension about itself and about NumPy. It keeps all these objects alive.
struct Known {
  struct Number {
    PyObject* dtype;
    PyObject* scalar_class;
    cubind_type type;
  };

  PyTypeObject* array_class = nullptr;
  PyTypeObject* pointable_class = nullptr;
  PyTypeObject* last_pointable = nullptr;  ///< A subclass of that, which saves walking its bases again.
  std::array<Number, 32> numbers{};
  std::size_t number_count = 0;
};

inline Known known;

// NumPy's C interface fixes these layouts, so the extension needs none of its headers.
struct ArrayObject {
  PyObject head;
  void* data;
  int rank;
  const std::int64_t* shape;
  const std::int64_t* strides;
  PyObject* base;
  PyObject* dtype;
};

/// The base of every object that owns a handle.
struct Owner {
  PyObject head;
  cubind_handle handle;
  char live;
};

inline bool is_pointable(PyTypeObject* kind) {
  if (kind == known.last_pointable) return true;
  if (PyType_IsSubtype(kind, known.pointable_class) == 0) return false;
  Py_INCREF(reinterpret_cast<PyObject*>(kind));
  Py_XDECREF(reinterpret_cast<PyObject*>(std::exchange(known.last_pointable, kind)));
  return true;
}

/// False if only the package can describe it. `value` points to `word` or into `object`.
inline bool describe(PyObject* object, cubind_value& value, std::uint64_t& word) {
  PyTypeObject* const kind = Py_TYPE(object);
  value = {.type = CUBIND_BUFFER, .data = &word};
  word = 0;
  if (kind == &PyFloat_Type) {
    const double number = PyFloat_AsDouble(object);
    std::memcpy(&word, &number, sizeof word);
    value.type = CUBIND_F64;
    value.flags = CUBIND_VALUE_NO_WIDTH;
    return true;
  }
  if (kind == &PyLong_Type) {
    int overflow = 0;
    word = static_cast<std::uint64_t>(PyLong_AsLongLongAndOverflow(object, &overflow));
    value.type = CUBIND_I64;
    value.flags = CUBIND_VALUE_NO_WIDTH;
    return overflow == 0;
  }
  if (kind == &PyBool_Type) {
    word = object == Py_True ? 1 : 0;
    value.type = CUBIND_BOOL;
    return true;
  }
  if (object == Py_None) return true;
  const auto* array = kind == known.array_class ? reinterpret_cast<const ArrayObject*>(object) : nullptr;
  if (array == nullptr && is_pointable(kind)) {
    word = reinterpret_cast<const Owner*>(object)->handle;
    return true;
  }
  for (std::size_t i = 0; i < known.number_count; ++i) {
    const Known::Number& number = known.numbers[i];
    if (array != nullptr && array->dtype == number.dtype) {
      value = {number.type,    array->data, array->shape,
               array->strides, nullptr,     static_cast<std::uint32_t>(array->rank)};
      return true;
    }
    if (reinterpret_cast<PyObject*>(kind) == number.scalar_class) {
      value = {.type = number.type, .data = object + 1};
      return true;
    }
  }
  return false;
}

/// Up to `Most` values, whose objects stay alive while other threads run.
template <std::size_t Most>
class Values {
 public:
  Values() = default;
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values() {
    while (owned_count_ > 0) Py_DECREF(owned_[--owned_count_]);
  }

  /// The caller keeps the items alive.
  bool add_tuple(PyObject* tuple) {
    for (Py_ssize_t i = 0, size = PyTuple_Size(tuple); i < size; ++i) {
      if (!add(PyTuple_GetItem(tuple, i))) return false;
    }
    return true;
  }

  /// `dict` may be null.
  bool add_named(PyObject* dict) {
    PyObject* key = nullptr;
    PyObject* item = nullptr;
    for (Py_ssize_t position = 0; dict != nullptr && PyDict_Next(dict, &position, &key, &item) != 0;) {
      Py_ssize_t size = 0;
      const char* name = PyUnicode_AsUTF8AndSize(key, &size);
      if (name == nullptr) PyErr_Clear();
      if (name == nullptr || std::strlen(name) != static_cast<std::size_t>(size) || !add_owned(item))
        return false;
      owned_[owned_count_++] = Py_NewRef(key);
      values[count - 1].name = name;
    }
    return true;
  }

  bool add_owned(PyObject* object) {
    if (!add(object)) return false;
    owned_[owned_count_++] = Py_NewRef(object);
    return true;
  }

  bool add(PyObject* object) {
    if (count == Most || !describe(object, values[count], words_[count])) return false;
    ++count;
    return true;
  }

  std::array<cubind_value, Most> values;
  std::size_t count = 0;

 private:
  std::array<std::uint64_t, Most> words_;
  std::array<PyObject*, 2 * Most> owned_;
  std::size_t owned_count_ = 0;
};

}  // namespace speedups
