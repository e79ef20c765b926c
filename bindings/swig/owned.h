#pragma once

// The C API's structs only point at their contents. These types own the contents for a SWIG proxy.

#include <cubind.h>

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace cubind_swig {

/// Becomes the same exception as a failed call does.
struct Refusal {
  cubind_status status;
  std::string message;
};

/// A Python buffer or a C# array, held in place until the last copy of `data` goes.
struct Blob {
  std::shared_ptr<const void> data;
  std::uint64_t bytes = 0;
  bool writable = true;
};

using Numbers = std::vector<std::int64_t>;

struct Texts {
  std::vector<std::string> strings;
  std::vector<const char*> pointers;

  const char* const* data() {
    pointers.clear();
    for (const std::string& text : strings) pointers.push_back(text.c_str());
    return pointers.data();
  }
  [[nodiscard]] std::size_t size() const { return strings.size(); }
};

/// A C struct with the contents that it points to. Every proxy points to one of these.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {
    if constexpr (requires(Struct plain) { plain.size; }) this->size = sizeof(Struct);
  }
  explicit Owned(const Struct& plain) : Struct(plain) {}

  /// Keeps `contents` until something else is kept for the same member.
  template <class Contents>
  Contents& keep(const void* member, Contents contents) {
    auto copy = std::make_shared<Contents>(std::move(contents));
    kept[static_cast<const char*>(member) - reinterpret_cast<const char*>(static_cast<Struct*>(this))] = copy;
    return *copy;
  }

  std::map<std::ptrdiff_t, std::shared_ptr<const void>> kept;
  Blob blob;
  std::size_t stride_count = 0;
  std::vector<cubind_header> headers_added;
  std::vector<cubind_unit> units_added;
  std::vector<std::shared_ptr<const std::string>> texts_added;
};

template <class Struct>
Owned<Struct>& owned(Struct* proxy) {
  if (proxy == nullptr) throw Refusal{CUBIND_INVALID_ARGUMENT, "a struct is null, or has been disposed"};
  return *static_cast<Owned<Struct>*>(proxy);
}

/// How many strides can be read. It differs from the rank if a caller has set the shape and not yet the
/// strides.
template <class Struct>
std::size_t stride_count(Struct* array) {
  return owned(array).stride_count != 0 ? owned(array).stride_count : array->rank;
}

template <class Struct>
void check_strides(const Owned<Struct>& array) {
  if (array.stride_count != 0 && array.stride_count != array.rank) {
    throw Refusal{CUBIND_INVALID_ARGUMENT, "an array needs as many strides as lengths"};
  }
}

/// Refuses a value whose shape is not that of its blob, which the C API would read or write beyond.
inline void check_extent(const Owned<cubind_value>& value) {
  check_strides(value);
  if (value.blob.data == nullptr) return;
  cubind_type_info info{.size = sizeof info};
  if (const cubind_status status = cubind_type_get_info(value.type, &info)) {
    throw Refusal{status, cubind_last_error()};
  }
  // Exact for any size that memory can have, and cannot overflow for those that it cannot.
  double needed = static_cast<double>(info.bytes);
  for (std::uint32_t axis = 0; axis < value.rank; ++axis) {
    const auto length = static_cast<double>(value.shape[axis]);
    if (length == 0) return;
    if (value.strides != nullptr && value.strides[axis] < 0) {
      throw Refusal{CUBIND_INVALID_ARGUMENT, "a negative stride leads outside the value's data"};
    }
    needed =
        value.strides ? needed + (length - 1) * static_cast<double>(value.strides[axis]) : needed * length;
  }
  const auto given = static_cast<double>(value.blob.bytes);
  if (value.strides ? needed > given : needed != given) {
    throw Refusal{CUBIND_BAD_VALUE, "a value's type and shape do not match the " +
                                        std::to_string(value.blob.bytes) + " bytes of its data"};
  }
}

inline void check_writable(const Owned<cubind_value>& value) {
  if (!value.blob.writable) throw Refusal{CUBIND_INVALID_ARGUMENT, "the destination's data is read-only"};
}

inline void check_enumerators(const Texts& names, std::uint64_t values) {
  if (names.size() != values) throw Refusal{CUBIND_INVALID_ARGUMENT, "an enum needs one value for each name"};
}

/// Copies of proxies, side by side as the C API takes them.
template <class Struct>
struct List {
  std::vector<Owned<Struct>> owners;
  std::vector<Struct> items;

  void add(Struct* proxy) {
    items.push_back(owners.emplace_back(owned(proxy)));
    if constexpr (std::is_same_v<Struct, cubind_value>) {
      check_extent(owners.back());
      if ((proxy->flags & CUBIND_VALUE_INOUT) != 0) check_writable(owners.back());
    }
  }
  Struct* data() { return items.data(); }
  [[nodiscard]] std::size_t size() const { return items.size(); }
};

using Values = List<cubind_value>;
using Fields = List<cubind_field>;

inline cubind_value* make_value(cubind_type type, Blob blob) {
  auto* value = new Owned<cubind_value>({.type = type, .data = blob.data.get()});
  value->blob = std::move(blob);
  return value;
}

template <class Item>
Blob make_blob(Item item) {
  return {std::make_shared<Item>(item), sizeof item};
}

inline cubind_value* make_string(const char* text) {
  auto copy = std::make_shared<std::string>(text == nullptr ? "" : text);
  cubind_value* value = make_value(CUBIND_STRING, make_blob(copy->c_str()));
  owned(value).keep(&value->data, std::move(copy));
  return value;
}

inline cubind_value* make_list(Values values, std::uint32_t flags) {
  const auto shared = std::make_shared<Values>(std::move(values));
  cubind_value* list =
      make_value(CUBIND_VALUE, {{shared, shared->data()}, shared->size() * sizeof(cubind_value)});
  list->shape = &owned(list).keep(&list->shape, static_cast<std::int64_t>(shared->size()));
  list->rank = 1;
  list->flags = flags;
  return list;
}

inline const char* add_text(Owned<cubind_source>& source, const char* text) {
  return text == nullptr ? nullptr : source.texts_added.emplace_back(new std::string(text))->c_str();
}

inline void add_header(cubind_source* source, const char* name, const char* text) {
  if (name == nullptr || text == nullptr) throw Refusal{CUBIND_INVALID_ARGUMENT, "a header is null"};
  Owned<cubind_source>& owner = owned(source);
  owner.headers_added.push_back({add_text(owner, name), add_text(owner, text)});
  source->headers = owner.headers_added.data();
  source->header_count = owner.headers_added.size();
}

inline void add_unit(cubind_source* source, const char* text, const char* path) {
  Owned<cubind_source>& owner = owned(source);
  owner.units_added.push_back({add_text(owner, text), add_text(owner, path)});
  source->units = owner.units_added.data();
  source->unit_count = owner.units_added.size();
}

/// Numbers for an array of fixed length, padded with zeros.
template <class Item>
std::vector<Item> narrow(const Numbers& numbers, std::size_t length) {
  const bool fit = sizeof(Item) == sizeof(std::int64_t) ||
                   std::ranges::all_of(numbers, [](std::int64_t n) { return std::in_range<Item>(n); });
  if (!fit || numbers.size() > length) {
    throw Refusal{CUBIND_BAD_VALUE, "expected at most " + std::to_string(length) + " numbers from 0 to " +
                                        std::to_string(std::numeric_limits<Item>::max())};
  }
  std::vector<Item> items(numbers.begin(), numbers.end());
  items.resize(length);
  return items;
}

}  // namespace cubind_swig
