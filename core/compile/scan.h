#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cubind {

struct Inclusion {
  std::string name;
  bool quoted = false;
  bool certain = false;  ///< An #include that is outside every #if but the file's include guard.
};

/// What one file's text shows without preprocessing it.
struct Scan {
  /// Every header that it may include or ask after, whatever its conditions are.
  std::vector<Inclusion> inclusions;
  /// False if a macro names a header, or the result depends on the time.
  bool predictable = true;
  // These two are guesses, which only spare the probe some compiles.
  std::vector<std::string> types;  ///< Qualified records and enums that are not templates.
  std::vector<std::string> namespaces;
};

Scan scan_text(std::string_view text);

}  // namespace cubind
