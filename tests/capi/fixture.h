#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "values.h"

namespace capi_test {

/// Whether a call failed with `expected`, and with each of `words` in its message.
testing::AssertionResult refused(cubind_status status, cubind_status expected,
                                 std::initializer_list<const char*> words = {});

cubind_launch_config threads(uint32_t count, cubind_stream stream = 0);

/// Starts `body(i)` on `count` threads at once, and waits for them. An exception in one fails the test.
void on_threads(int count, const std::function<void(int)>& body);

/// Runs each test on the host device and on a GPU, and fails one that leaves device memory in use.
class OnDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override;
  void TearDown() override;

  bool on_gpu() const { return architecture_ != 0; }
  /// The target of a cubin that this device can load.
  std::string cubin_target() const;

  /// A module with globals of its own. Each source is compiled once for all the tests.
  Handle load(const cubind_source& source) const;
  Handle load(const char* text) const { return load({.text = text}); }

  Handle zeros(cubind_type type, int64_t count) const;
  Handle upload(const Value& value, cubind_type type = 0) const;
  cubind_statistics statistics() const;

  cubind_device device() const { return device_; }

 private:
  Handle device_;
  uint32_t architecture_ = 0;
  uint64_t bytes_at_start_ = 0;
};

/// The helpers that return a status are for calls that a test may expect to be refused.
cubind_status launch(cubind_kernel kernel, const cubind_launch_config& config,
                     const std::vector<Value>& arguments);
cubind_status launch(cubind_module module, const char* kernel, uint32_t thread_count,
                     const std::vector<Value>& arguments);
cubind_status write(cubind_module module, const char* path, const Value& value);

Handle bind(cubind_kernel kernel, const cubind_launch_config& config, const std::vector<Value>& arguments);

template <typename T>
T read(cubind_module module, const char* path) {
  T item{};
  cubind_value destination{.type = type_of<T>(), .data = &item};
  ok(cubind_symbol_read(make(cubind_module_symbol, module, path), &destination, 0));
  return item;
}

/// What a pointer global points to.
Handle follow(cubind_module module, const char* path);

}  // namespace capi_test

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Makes the TEST_Ps of a class that derives from OnDevice run on both devices.
#define CAPI_ON_BOTH_DEVICES(name)                                  \
  INSTANTIATE_TEST_SUITE_P(, name, testing::Values("host", "cuda"), \
                           [](const auto& test) { return std::string(test.param); })

/// Declares a suite whose TEST_Ps run on both devices.
#define CAPI_SUITE(name) \
  using name = OnDevice; \
  CAPI_ON_BOTH_DEVICES(name)
// NOLINTEND(bugprone-macro-parentheses)
