#pragma once

#include <cubind.h>

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace capi_test {

/// Throws the library's message, which fails the test, unless the call succeeded.
void ok(cubind_status status);

/// Owns a handle.
class Handle {
 public:
  Handle() = default;
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() { cubind_release(handle_); }

  operator cubind_handle() const { return handle_; }
  cubind_handle* out() { return &handle_; }
  void release() { ok(cubind_release(std::exchange(handle_, 0))); }

 private:
  cubind_handle handle_ = 0;
};

/// Calls a function whose last parameter receives a new handle.
template <typename Function, typename... Arguments>
Handle make(Function function, const Arguments&... arguments) {
  Handle handle;
  ok(function(arguments..., handle.out()));
  return handle;
}

template <typename T>
constexpr cubind_type type_of() {
  if constexpr (std::is_same_v<T, float>) return CUBIND_F32;
  if constexpr (std::is_same_v<T, double>) return CUBIND_F64;
  if constexpr (std::is_same_v<T, int8_t>) return CUBIND_I8;
  if constexpr (std::is_same_v<T, uint8_t>) return CUBIND_U8;
  if constexpr (std::is_same_v<T, int32_t>) return CUBIND_I32;
  if constexpr (std::is_same_v<T, int64_t>) return CUBIND_I64;
  return 0;
}

/// A cubind_value that owns what it points to.
struct Value : cubind_value {
  std::shared_ptr<const void> storage;

  Value named(const char* new_name) const;
  Value flagged(uint32_t new_flags) const;
  const cubind_value* get() const { return this; }
};

template <typename T>
Value one(const T& item, cubind_type type = type_of<T>()) {
  auto copy = std::make_shared<T>(item);
  return {{.type = type, .data = static_cast<const void*>(copy.get())}, copy};
}

template <typename T>
Value many(std::vector<T> items, cubind_type type = type_of<T>()) {
  auto count = static_cast<int64_t>(items.size());
  auto copy = std::make_shared<std::pair<std::vector<T>, int64_t>>(std::move(items), count);
  return {{.type = type, .data = copy->first.data(), .shape = &copy->second, .rank = 1}, copy};
}

/// Numbers that are all different, so that any misplaced part of a copy shows.
template <typename T>
std::vector<T> counting(int64_t count, int64_t first = 1, int64_t step = 1) {
  std::vector<T> items(count);
  T* item = items.data();
  for (int64_t i = 0; i < count; ++i) item[i] = static_cast<T>(first + i * step);
  return items;
}

Value pointer_to(cubind_buffer buffer);
Value list(const std::vector<Value>& items);
Value record(const std::vector<Value>& named_items);
Value tuple(const std::vector<Value>& items);

/// The values as the API takes them, valid for as long as `items`.
std::vector<cubind_value> plain(const std::vector<Value>& items);

Handle struct_type(const std::vector<cubind_field>& fields, uint64_t bytes);
cubind_buffer_info info_of(cubind_buffer buffer);

template <typename T>
std::vector<T> read(cubind_buffer buffer) {
  auto count = static_cast<int64_t>(info_of(buffer).count);
  std::vector<T> items(count);
  cubind_value destination{.type = type_of<T>(), .data = items.data(), .shape = &count, .rank = 1};
  ok(cubind_buffer_read(buffer, &destination, 0));
  return items;
}

/// What a buffer of one pointer points to.
Handle follow(cubind_buffer pointer);

using Doubles = std::vector<double>;
using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;
using Longs = std::vector<int64_t>;

}  // namespace capi_test
