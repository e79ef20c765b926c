#pragma once

#include <cstdint>
#include <map>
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
  /// False if a macro names a header, compilers would see different ones, or the result depends on the time.
  bool predictable = true;
  /// The words in each #include that spells no name.
  std::vector<std::string> header_words;
  /// The macros that it defines. Only a scan for includes gives the words in each.
  std::map<std::string, std::vector<std::string>> macros;
  // These two are guesses, which only spare the probe some compiles.
  std::vector<std::string> types;  ///< Qualified records and enums that are not templates.
  std::vector<std::string> namespaces;
};

enum class ScanFor : std::uint8_t { Everything, Includes };

Scan scan_text(std::string_view text, ScanFor wanted = ScanFor::Everything);

}  // namespace cubind
