#include "compile/host/host_cxx.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "compile/source/options.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "reflect/names.h"

namespace cubind {

std::vector<std::string> host_cxx_command() {
  for (const char* variable : {"CUBIND_HOST_CXX", "CXX"}) {
    const std::optional<std::string> value = environment_variable(variable);
    if (!value) continue;
    if (const auto path = find_program(*value)) return {*path};
    std::vector<std::string> words = split_outside_brackets(*value, " ");
    std::erase(words, "");
    const auto path = words.empty() ? std::nullopt : find_program(words[0]);
    if (!path) {
      fail(Status::Unavailable, "the host device and nvcc need a C++ compiler, but ", variable, " is '",
           *value, "', which is not a program; set CUBIND_HOST_CXX to the path of g++");
    }
    words[0] = *path;
    return words;
  }
  for (const char* name :
       {"x86_64-conda-linux-gnu-g++", "aarch64-conda-linux-gnu-g++", "g++", "c++", "clang++"}) {
    if (const auto path = find_program(name)) return {*path};
  }
  fail(Status::Unavailable,
       "the host device and nvcc need a C++ compiler, and PATH has no g++, c++ or clang++; install g++ 12 or "
       "later, or set CUBIND_HOST_CXX to its path");
}

std::string host_cxx_program() {
  const std::vector<std::string> command = host_cxx_command();
  const bool has_launcher = command.size() > 1 && !command[1].starts_with('-');
  return has_launcher ? find_program(command[1]).value_or(command[0]) : command[0];
}

std::string host_cxx_identity() {
  std::string identity = cat(join(host_cxx_command(), " "), " ", stamp_of(host_cxx_program()));
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH"}) {
    identity += cat("\n", environment_variable(name).value_or(""));
  }
  return identity;
}

std::optional<CxxFolders> searched_folders(std::vector<std::string> command) {
  constexpr std::string_view kAbsent = "ignoring nonexistent directory \"";
  std::set<std::string> in_variables;
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    for (const std::string& folder : folders_in_variable(name)) in_variables.insert(real_path(folder));
  }
  CxxFolders folders;
  const auto add = [&](const std::string& folder) {
    if (std::filesystem::path(folder).is_relative() || in_variables.contains(real_path(folder)))
      return folders.chosen.push_back(folder);
    folders.installed.push_back(real_path(folder));
  };
  command.insert(command.end(), {"-E", "-x", "c++", "/dev/null"});
  bool in_list = false;
  for (const std::string& line : split_at_any(run_process(command, Messages::Untranslated).output, "\n")) {
    if (line == "End of search list.") return folders;
    if (line.starts_with(kAbsent)) add(line.substr(kAbsent.size(), line.size() - kAbsent.size() - 1));
    if (in_list && line.starts_with(' ')) add(line.substr(1));
    in_list = in_list || line.ends_with("search starts here:");
  }
  return std::nullopt;
}

std::optional<CxxFolders> host_cxx_header_folders() {
  std::vector<std::string> command = host_cxx_command();
  const auto is_flag = [](const std::string& word) { return word.starts_with('-') || word.starts_with('@'); };
  if (!std::all_of(std::ranges::find_if(command, is_flag), command.end(), is_known_cxx_flag))
    return std::nullopt;
  command.emplace_back("-v");
  return searched_folders(command);
}

std::vector<std::string> files_in_rule(std::string_view rule) {
  std::vector<std::string> files;
  std::string word;
  for (std::size_t at = std::min(rule.find(": "), rule.size()); at <= rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      word += rule[++at];
    } else if (!pair.empty() && pair[0] != ' ' && pair[0] != '\n') {
      word += pair[0];
    } else {
      // nvcc also lists the names in #line directives, which need not be files.
      if (word.starts_with('/') || is_regular_file(word)) files.push_back(word);
      word.clear();
    }
  }
  return files;
}

}  // namespace cubind
