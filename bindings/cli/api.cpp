#include "api.h"

#include <array>

namespace cubind_cli {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kRemedies = {{
    {"in include_dirs=, or its text in headers=", "in --include-dir"},
    {" names=", " --name"},
    {" types=", " --type"},
}};

}  // namespace

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

void check(cubind_status status) {
  if (status == CUBIND_OK) return;
  std::istringstream lines(cubind_last_error());
  std::string message;
  for (std::string line; std::getline(lines, line);) {
    // A compiler indents the user's code where it quotes it.
    if (!line.starts_with(' ')) {
      for (const auto& [from, to] : kRemedies) line = replace_all(std::move(line), from, to);
    }
    message += message.empty() ? line : "\n" + line;
  }
  throw Failure(message, status);
}

}  // namespace cubind_cli
