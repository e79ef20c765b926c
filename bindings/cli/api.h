#pragma once

#include <cubind.h>

#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

namespace cubind_cli {

template <class... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

struct Failure : std::runtime_error {
  explicit Failure(const std::string& message, cubind_status cause = CUBIND_INVALID_ARGUMENT)
      : std::runtime_error(message), status(cause) {}
  cubind_status status;
};

/// Throws the library's message, with its remedies spelt as this command's options.
void check(cubind_status status);

/// From now on, remedies are spelt as the metadata of a CudaKernel item in a .NET project.
void advise_in_msbuild_terms();

class Handle {
 public:
  Handle() = default;
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle() { cubind_release(handle_); }

  operator cubind_handle() const { return handle_; }
  cubind_handle* out() { return &handle_; }

 private:
  cubind_handle handle_ = 0;
};

/// Calls a function whose last parameter is a new handle.
template <class Function, class... Arguments>
Handle make(Function function, const Arguments&... arguments) {
  Handle made;
  check(function(arguments..., made.out()));
  return made;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to);

}  // namespace cubind_cli
