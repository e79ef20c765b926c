#include "compile/compiler_log.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace cubind {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::size_t leading_number(std::string_view text) {
  std::size_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

// An error reads "file(7): error: ...", and each template behind it "... at line 9 of other_file". The name
// is left out where it is the error's own.
std::vector<Diagnostic> errors_in(std::string_view log, std::string_view file) {
  constexpr std::string_view kAtLine = " at line ";
  std::vector<Diagnostic> errors;
  bool in_file = false;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(line.size() + 1, log.size()));
    const std::size_t head_end = line.starts_with(' ') ? npos : line.find("): ");
    if (head_end != npos && line.find("error", head_end) != npos) {
      const std::size_t colon = line.find(": ", head_end + 3);
      errors.push_back({.message = std::string(colon == npos ? line : line.substr(colon + 2))});
      in_file = line.starts_with(cat(file, "("));
      if (in_file) errors.back().lines.push_back(leading_number(line.substr(file.size() + 1)));
    } else if (const std::size_t at = line.rfind(kAtLine); at != npos && !errors.empty()) {
      const std::string_view place = line.substr(at + kAtLine.size());
      if (place.find(" of ") == npos ? in_file : place.find(file) != npos) {
        errors.back().lines.push_back(leading_number(place));
      }
    }
  }
  return errors;
}

std::string advice_for(std::string_view log) {
  const auto has = [&](std::string_view text) { return log.find(text) != npos; };
  if (has("cannot open source file") || has("could not open source file")) {
    return "\nA header of your own needs its folder in include_dirs=, or its text in headers=. Headers that "
           "only "
           "host code can use, such as <iostream> and <vector>, do not exist here: put them and the code "
           "that "
           "uses them inside #ifndef __CUDACC_RTC__.";
  }
  if (has("considered a host function") || has("host functions are not allowed") ||
      has("considered a host variable")) {
    return "\nOnly device code is compiled. Mark it __device__, or put host code inside #ifndef "
           "__CUDACC_RTC__.";
  }
  if (has("__nv_name_map")) {
    return "\nEach entry of names= must name one kernel or global, with all its template arguments.";
  }
  return "";
}

}  // namespace cubind
