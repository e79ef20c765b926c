// Describes dicts, lists and tuples of simple values, exactly as the package's own Values class would.
#pragma once

#include <algorithm>

#include "simple_values.h"

namespace speedups {

/// Owns the descriptions, and every object that they point into. It leaves no Python error set. If memory is
/// short it gives up, and the package then tries and raises the error.
class Containers {
 public:
  Containers() = default;
  Containers(const Containers&) = delete;
  Containers& operator=(const Containers&) = delete;
  ~Containers() {
    if (kept_ == nullptr) return;
    Py_DECREF(kept_);
    Py_XDECREF(seen_);
    while (block_ != nullptr) PyMem_Free(std::exchange(block_, *static_cast<void**>(block_)));
  }

  /// False if only the package can describe it. The caller keeps `object` alive.
  bool describe(PyObject* object, cubind_value& value) {
    if (!is_container(object)) return false;
    const bool done = start() && open(object, value, true) && fill_until(nullptr);
    if (!done) PyErr_Clear();
    return done;
  }

  /// From here on, a container that was described before counts as other data.
  void forget() {
    if (seen_ != nullptr) PyDict_Clear(seen_);
  }

 private:
  static constexpr Py_ssize_t kLongList = 16;
  static constexpr int kMostDepth = 16;

  struct Table {
    PyObject* source;
    Table* next;
    std::int64_t length;
    cubind_value value;
  };

  static bool is_container(PyObject* object) {
    return PyDict_CheckExact(object) || PyList_CheckExact(object) || PyTuple_CheckExact(object);
  }

  static PyObject* item_at(PyObject* sequence, Py_ssize_t index) {
    return PyList_CheckExact(sequence) ? PyList_GetItem(sequence, index) : PyTuple_GetItem(sequence, index);
  }

  /// Makes the list and the dict first. Nothing later can start the garbage collector, so no Python code can
  /// change a container while it is read.
  bool start() {
    if (kept_ == nullptr) kept_ = PyList_New(0);
    if (kept_ != nullptr && seen_ == nullptr) seen_ = PyDict_New();
    return seen_ != nullptr;
  }

  bool keep(PyObject* object) { return PyList_Append(kept_, object) == 0; }

  /// An empty allocation gets its own address too, since the library tells data apart by address.
  template <class T>
  T* allocate(std::size_t count) {
    const std::size_t bytes = std::max<std::size_t>(count, 1) * sizeof(T);
    if (bytes > room_) {
      block_size_ = std::min<std::size_t>(2 * block_size_, 64 << 10);
      room_ = std::max(bytes, block_size_);
      auto* block = static_cast<void**>(PyMem_Malloc(sizeof(void*) + room_));
      if (block == nullptr) return room_ = 0, nullptr;
      *block = std::exchange(block_, block);
      next_ = reinterpret_cast<char*>(block + 1);
    }
    room_ -= bytes;
    return reinterpret_cast<T*>(std::exchange(next_, next_ + bytes));
  }

  /// `may_recur` is false if nothing else refers to the container. It then need not be remembered in `seen_`.
  bool open(PyObject* container, cubind_value& value, bool may_recur) {
    // Python may use one object for equal tuples, so meeting one again does not mean shared data.
    if (!may_recur || PyTuple_CheckExact(container)) return open_new(container, value) != nullptr;
    PyObject* key = PyLong_FromVoidPtr(container);
    if (key == nullptr) return false;
    bool done = true;
    if (PyObject* found = PyDict_GetItem(seen_, key)) {
      value = static_cast<const Table*>(PyLong_AsVoidPtr(found))->value;
    } else {
      Table* table = open_new(container, value);
      PyObject* address = table != nullptr ? PyLong_FromVoidPtr(table) : nullptr;
      done = address != nullptr && PyDict_SetItem(seen_, key, address) == 0;
      Py_XDECREF(address);
    }
    Py_DECREF(key);
    return done;
  }

  Table* open_new(PyObject* container, cubind_value& value) {
    auto* table = allocate<Table>(1);
    if (table == nullptr) return nullptr;
    const bool is_record = PyDict_CheckExact(container);
    const std::uint32_t flags = is_record                       ? CUBIND_VALUE_RECORD
                                : PyTuple_CheckExact(container) ? CUBIND_VALUE_TUPLE
                                                                : 0;
    *table = {container,
              unfilled_,
              PyObject_Size(container),
              {.type = CUBIND_VALUE, .shape = &table->length, .rank = 1, .flags = flags}};
    if (!is_record && is_long_list_of_numbers(*table)) {
      if (!pack_numbers(*table)) return nullptr;
    } else {
      table->value.data = allocate<cubind_value>(table->length);
      unfilled_ = table;
    }
    value = table->value;
    return value.data != nullptr ? table : nullptr;
  }

  static bool is_long_list_of_numbers(const Table& table) {
    if (table.length < kLongList) return false;
    const PyTypeObject* kind = Py_TYPE(item_at(table.source, 0));
    if (kind != &PyFloat_Type && kind != &PyLong_Type) return false;
    for (Py_ssize_t i = 1; i < table.length; ++i) {
      if (Py_TYPE(item_at(table.source, i)) != kind) return false;
    }
    return true;
  }

  bool pack_numbers(Table& table) {
    auto* words = allocate<std::uint64_t>(table.length);
    cubind_value number{};
    for (Py_ssize_t i = 0; i < table.length; ++i) {
      if (words == nullptr || !describe_simple(item_at(table.source, i), number, words[i])) return false;
    }
    table.value.type = number.type;
    table.value.data = words;
    table.value.flags |= number.flags;
    return true;
  }

  /// Fills containers at once, while they are in the CPU's cache. Past kMostDepth they wait, to spare the
  /// stack.
  bool fill_until(const Table* last) {
    if (depth_ == kMostDepth) return true;
    bool done = true;
    ++depth_;
    while (done && unfilled_ != last) done = fill(*std::exchange(unfilled_, unfilled_->next));
    --depth_;
    return done;
  }

  bool fill(const Table& table) {
    auto* values = static_cast<cubind_value*>(const_cast<void*>(table.value.data));
    if (!PyDict_CheckExact(table.source)) {
      for (Py_ssize_t i = 0; i < table.length; ++i) {
        if (!add(table, item_at(table.source, i), values[i])) return false;
      }
      return true;
    }
    PyObject* key = nullptr;
    PyObject* item = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(table.source, &position, &key, &item) != 0; ++values) {
      const char* name = name_of(key);
      if (name == nullptr || !keep(key) || !add(table, item, *values)) return false;
      values->name = name;
    }
    return true;
  }

  bool add(const Table& parent, PyObject* item, cubind_value& value) {
    // A tuple is described each time that it is met, and so is all that it holds.
    const bool may_recur = Py_REFCNT(item) > 1 || PyTuple_CheckExact(parent.source);
    const Table* last = unfilled_;
    if (is_container(item)) return open(item, value, may_recur) && fill_until(last);
    auto* word = allocate<std::uint64_t>(1);
    if (word == nullptr || !describe_simple(item, value, *word)) return false;
    return (value.flags & CUBIND_VALUE_NO_WIDTH) != 0 || keep(item);
  }

  PyObject* kept_ = nullptr;  ///< A list.
  PyObject* seen_ = nullptr;  ///< A dict from a container's address to its Table's.
  Table* unfilled_ = nullptr;
  int depth_ = 0;
  void* block_ = nullptr;  ///< It starts with the address of the block before.
  char* next_ = nullptr;
  std::size_t room_ = 0;
  std::size_t block_size_ = 248;
};

}  // namespace speedups
