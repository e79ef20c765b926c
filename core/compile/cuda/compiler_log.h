#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cubind {

struct Diagnostic {
  std::string message;
  /// The lines of the chosen file at which it arose, directly or through templates.
  std::vector<std::size_t> lines;
};

/// The errors in the compiler's log, with the lines of `file` that each involves.
std::vector<Diagnostic> errors_in(std::string_view log, std::string_view file);

/// Why a source that NVRTC refused with this log needs nvcc, as in "holds host code"; empty if it does not.
std::string need_for_nvcc(std::string_view log);

/// What to do about the errors in the log, as lines to follow it; else empty.
std::string advice_for(std::string_view log);

}  // namespace cubind
