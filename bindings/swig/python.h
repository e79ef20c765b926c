#pragma once

// Python objects to and from the types of owned.h. It is included in SWIG's wrapper, after its runtime.

#include "owned.h"

namespace cubind_swig {

struct DecRef {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};
using Reference = std::unique_ptr<PyObject, DecRef>;

inline PyObject* error_class = nullptr;

inline void raise_error(cubind_status status, const char* message) {
  // A compiler's log can quote source that is not UTF-8.
  const Reference text(PyUnicode_DecodeUTF8(message, static_cast<Py_ssize_t>(strlen(message)), "replace"));
  const Reference error(PyObject_CallFunctionObjArgs(error_class, text.get(), nullptr));
  const Reference number(PyLong_FromLong(status));
  if (error && PyObject_SetAttrString(error.get(), "status", number.get()) == 0) {
    PyErr_SetObject(error_class, error.get());
  }
}

[[noreturn]] inline void expected(const char* what) {
  PyErr_Clear();
  throw Refusal{CUBIND_TYPE_MISMATCH, std::string("expected ") + what};
}

template <class Take>
void for_each_item(PyObject* sequence, const char* what, const Take& take) {
  if (sequence == Py_None) return;
  const Reference items(PyUnicode_Check(sequence) ? nullptr : PySequence_Tuple(sequence));
  if (!items) expected(what);
  for (Py_ssize_t i = 0; i < PyTuple_Size(items.get()); ++i) {
    if (!take(PyTuple_GetItem(items.get(), i))) expected(what);
  }
}

inline void convert(PyObject* object, Numbers& numbers) {
  for_each_item(object, "a sequence of 64-bit integers", [&](PyObject* item) {
    const Reference index(PyNumber_Index(item));
    if (!index) return false;
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(index.get(), &overflow);
    numbers.push_back(overflow ? static_cast<std::int64_t>(PyLong_AsUnsignedLongLong(index.get())) : number);
    return PyErr_Occurred() == nullptr;
  });
}

inline void convert(PyObject* object, Texts& texts) {
  for_each_item(object, "a sequence of str", [&](PyObject* item) {
    const char* text = PyUnicode_AsUTF8AndSize(item, nullptr);
    if (text != nullptr) texts.strings.emplace_back(text);
    return text != nullptr;
  });
}

template <class Struct>
void convert(PyObject* object, List<Struct>& list) {
  constexpr bool kValues = std::is_same_v<Struct, cubind_value>;
  for_each_item(object, kValues ? "a sequence of cubind_value" : "a sequence of cubind_field",
                [&](PyObject* item) {
                  void* proxy = nullptr;
                  swig_type_info* type = kValues ? SWIGTYPE_p_cubind_value : SWIGTYPE_p_cubind_field;
                  if (!SWIG_IsOK(SWIG_ConvertPtr(item, &proxy, type, 0))) return false;
                  list.add(static_cast<Struct*>(proxy));
                  return true;
                });
}

inline void convert(PyObject* object, Blob& blob) {
  auto view = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(object, view.get(), PyBUF_C_CONTIGUOUS) != 0) {
    expected("a contiguous buffer, such as bytes or a NumPy array");
  }
  const std::shared_ptr<Py_buffer> held(view.release(), [](Py_buffer* buffer) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyBuffer_Release(buffer);
    PyGILState_Release(state);
    delete buffer;
  });
  blob = {{held, held->buf}, static_cast<std::uint64_t>(held->len), held->readonly == 0};
}

inline PyObject* to_python(const char* text) { return PyUnicode_FromString(text); }
inline PyObject* to_python(double number) { return PyFloat_FromDouble(number); }
inline PyObject* to_python(std::int64_t number) { return PyLong_FromLongLong(number); }
inline PyObject* to_python(std::unsigned_integral auto number) { return PyLong_FromUnsignedLongLong(number); }

template <class Item>
PyObject* to_python(const Item* items, std::size_t count) {
  if (items == nullptr) count = 0;
  PyObject* list = PyList_New(static_cast<Py_ssize_t>(count));
  for (std::size_t i = 0; list != nullptr && i < count; ++i) {
    PyList_SetItem(list, static_cast<Py_ssize_t>(i), to_python(items[i]));
  }
  return list;
}

/// Takes both references. A function's first result replaces its None, and a second makes a pair.
inline PyObject* add_result(PyObject* so_far, PyObject* next) {
  if (so_far != Py_None) return Py_BuildValue("NN", so_far, next);
  Py_DecRef(so_far);
  return next;
}

}  // namespace cubind_swig
