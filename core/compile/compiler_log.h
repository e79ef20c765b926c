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

/// The errors in NVRTC's log, with the lines of `file` that each involves.
std::vector<Diagnostic> errors_in(std::string_view log, std::string_view file);

/// What to do about the errors that come from NVRTC being no nvcc, as lines to follow the log; else empty.
std::string advice_for(std::string_view log);

}  // namespace cubind
