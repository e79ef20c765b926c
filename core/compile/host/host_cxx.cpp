#include "compile/host/host_cxx.h"

#include <algorithm>
#include <iterator>

#include "base/error.h"
#include "compile/host/cxx_reports.h"
#include "compile/source/known_flags.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "program/digest.h"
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
       "later, "
       "or set CUBIND_HOST_CXX to its path");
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

std::optional<std::vector<std::string>> host_cxx_header_folders() {
  std::vector<std::string> command = host_cxx_command();
  const auto is_flag = [](const std::string& word) { return word.starts_with('-') || word.starts_with('@'); };
  if (!std::all_of(std::ranges::find_if(command, is_flag), command.end(), is_known_cxx_flag))
    return std::nullopt;
  command.emplace_back("-v");
  return searched_folders(command);
}

std::vector<std::string> cxx_folders_in_variables() {
  std::vector<std::string> folders = folders_in_variable("CPATH");
  std::ranges::copy(folders_in_variable("CPLUS_INCLUDE_PATH"), std::back_inserter(folders));
  return folders;
}

}  // namespace cubind
