#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "backend/host/host_backend.h"
#include "compile/source/source.h"

namespace cubind {

Backend& host();

/// A source that is compiled for the host device and loaded. Kernels take plain host pointers there.
class HostModule {
 public:
  explicit HostModule(const char* text) : HostModule(Source{.text = text}) {}
  explicit HostModule(const Source& source);
  explicit HostModule(std::shared_ptr<const Program> program);

  [[nodiscard]] HostModule load_again() const { return HostModule(program_); }
  [[nodiscard]] Function& function(std::string_view name) const;
  [[nodiscard]] Address address(std::string_view name) const;

  template <class T>
  [[nodiscard]] T& global(std::string_view name) const {
    return *reinterpret_cast<T*>(address(name));
  }

  template <class... Arguments>
  void launch(std::string_view name, const LaunchShape& shape, Arguments... arguments) const {
    std::array<void*, sizeof...(Arguments)> parameters{static_cast<void*>(&arguments)...};
    host().launch({&function(name), shape, parameters.data()}, nullptr);
  }

  /// Launches a kernel whose first parameter is its output, of `count` elements that start as zero.
  template <class T = int, class... Arguments>
  [[nodiscard]] std::vector<T> run(std::string_view name, const LaunchShape& shape, std::size_t count,
                                   Arguments... arguments) const {
    std::vector<T> out(count);
    launch(name, shape, out.data(), arguments...);
    return out;
  }

 private:
  std::shared_ptr<const Program> program_;
  std::unique_ptr<LoadedImage> image_;
};

inline LaunchShape threads(std::uint32_t block, std::uint32_t grid = 1, std::uint32_t shared_bytes = 0) {
  return {{grid, 1, 1}, {block, 1, 1}, shared_bytes};
}

using Ints = std::vector<int>;

/// value(0) to value(count - 1).
Ints tabulate(int count, const std::function<int(int)>& value);

/// Whether `action` throws an Error with that status, and each phrase in its message.
testing::AssertionResult fails(const std::function<void()>& action, Status status,
                               std::initializer_list<std::string_view> phrases);

}  // namespace cubind
