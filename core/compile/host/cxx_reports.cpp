#include "compile/host/cxx_reports.h"

#include <ranges>

#include "platform/folders.h"
#include "platform/process.h"

namespace cubind {

std::vector<std::string> files_in_rule(std::string_view rule) {
  std::vector<std::string> files;
  std::string word;
  for (std::size_t at = 0; at <= rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      word += rule[++at];
    } else if (!pair.empty() && pair[0] != ' ' && pair[0] != '\n') {
      word += pair[0];
    } else {
      if (!word.empty() && is_regular_file(word)) files.push_back(word);
      word.clear();
    }
  }
  return files;
}

std::optional<std::vector<std::string>> searched_folders(std::vector<std::string> command) {
  constexpr std::string_view kAbsent = "ignoring nonexistent directory \"";
  command.insert(command.end(), {"-E", "-x", "c++", "/dev/null"});
  const std::string output = run_process(command, Messages::Untranslated).output;
  std::vector<std::string> folders;
  bool in_list = false;
  for (const auto part : std::views::split(output, '\n')) {
    const std::string line(part.begin(), part.end());
    if (line == "End of search list.") return folders;
    if (line.starts_with(kAbsent))
      folders.push_back(line.substr(kAbsent.size(), line.size() - kAbsent.size() - 1));
    if (in_list && line.starts_with(' ')) folders.push_back(line.substr(1));
    in_list = in_list || line.ends_with("search starts here:");
  }
  return std::nullopt;
}

}  // namespace cubind
