// The two forms in which Python passes a call's arguments.
#pragma once

#include "values.h"

namespace speedups {

struct TupleArguments {
  PyObject* positional;
  PyObject* named;  ///< A dict, or null.

  template <std::size_t Most>
  bool add_to(Values<Most>& values) const {
    for (Py_ssize_t i = 0, size = PyTuple_Size(positional); i < size; ++i) {
      if (!values.add(PyTuple_GetItem(positional, i))) return false;
    }
    return values.add_named(named);
  }

  PyObject* pass_to(PyObject* function) const { return PyObject_Call(function, positional, named); }
};

/// The faster form, for which Python builds no tuple.
struct VectorArguments {
  PyObject* const* items;
  Py_ssize_t positional;
  PyObject* names;  ///< A tuple for the items that follow the positional ones, or null.

  [[nodiscard]] Py_ssize_t named() const { return names == nullptr ? 0 : PyTuple_Size(names); }

  template <std::size_t Most>
  bool add_to(Values<Most>& values) const {
    for (Py_ssize_t i = 0; i < positional; ++i) {
      if (!values.add(items[i])) return false;
    }
    for (Py_ssize_t i = 0, count = named(); i < count; ++i) {
      if (!values.add(PyTuple_GetItem(names, i), items[positional + i])) return false;
    }
    return true;
  }

  PyObject* pass_to(PyObject* function) const {
    PyObject* tuple = PyTuple_New(positional);
    PyObject* dict = tuple != nullptr ? PyDict_New() : nullptr;
    bool built = dict != nullptr;
    for (Py_ssize_t i = 0; built && i < positional; ++i) PyTuple_SetItem(tuple, i, Py_NewRef(items[i]));
    for (Py_ssize_t i = 0; built && i < named(); ++i)
      built = PyDict_SetItem(dict, PyTuple_GetItem(names, i), items[positional + i]) == 0;
    PyObject* result = built ? PyObject_Call(function, tuple, dict) : nullptr;
    Py_XDECREF(tuple);
    Py_XDECREF(dict);
    return result;
  }
};

}  // namespace speedups
