#include "api.h"

#include <array>

namespace cubind_cli {
namespace {

// The command only compiles and describes programs, so the library never gives it the other remedies.
using Words = std::array<const char*, CUBIND_REMEDY_HEADERS + 1>;

constexpr Words words_for(const char* names, const char* types, const char* include_dirs) noexcept {
  Words words{};
  words[CUBIND_REMEDY_SOURCE] = "its source file";
  words[CUBIND_REMEDY_NAMES] = names;
  words[CUBIND_REMEDY_TYPES] = types;
  words[CUBIND_REMEDY_INCLUDE_DIRS] = include_dirs;
  words[CUBIND_REMEDY_HEADERS] = "a file beside the source";
  return words;
}

Words remedy_words = words_for("--name", "--type", "--include-dir");

}  // namespace

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

void advise_in_msbuild_terms() { remedy_words = words_for("Names", "Types", "IncludeDirectories"); }

void check(cubind_status status) {
  if (status != CUBIND_OK)
    throw Failure(cubind_last_error_spelled(remedy_words.data(), remedy_words.size()), status);
}

}  // namespace cubind_cli
