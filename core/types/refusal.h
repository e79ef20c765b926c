#pragma once

#include <cstdint>
#include <string>

#include "base/error.h"
#include "types/type.h"

namespace cubind {

/// A value that does not fit. It gathers its path while the stack unwinds, so success pays nothing for it.
class Refusal : public Error {
 public:
  /// `detail` continues a sentence whose subject is the place: "is float3 but got 4 values".
  Refusal(Status status, const std::string& detail) : Error(status, detail) {}

  std::string path;         ///< From the value being converted down to the place: ".gravity[1]".
  std::uint64_t index = 0;  ///< Which element of the run being converted.
  std::uint64_t given = 0;  ///< If an array got too few elements, how many.

  void inside_field(std::string_view name) { path = cat(".", name, path); }
  void inside_element(std::uint64_t element) { path = cat("[", element, "]", path); }

  /// Throws "<context>'<root><path>' <detail>".
  [[noreturn]] void report(std::string_view context, std::string_view root) const {
    fail(status(), context, "'", root, path, "' ", what());
  }
};

/// Refuses with "is <type> but <parts>".
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(Status status, const Type& type, const Parts&... parts) {
  throw Refusal(status, cat("is ", spell(type), " but ", parts...));
}

}  // namespace cubind
