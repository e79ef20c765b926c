#pragma once

#include <string>
#include <vector>

#include "compile/program.h"

namespace cubind {

/// A source's options, defines and include folders, sorted by what cubind must do with them.
struct Options {
  std::vector<std::string> flags;  ///< For NVRTC, less the include folders and the architecture.
  std::vector<std::string> include_dirs;
  std::vector<std::string> pre_includes;  ///< These are among the flags too.
  std::string architecture;               ///< Empty unless the user chose one.

  /// Whether the image will hold the paths of its source files.
  [[nodiscard]] bool records_paths() const;
  /// The flags for a compile whose debug data describes the same types.
  [[nodiscard]] std::vector<std::string> flags_for_types() const;
};

/// Refuses options with which the compiler would give no image.
Options parse_options(const Source& source);

}  // namespace cubind
