#include "compile/host_cxx.h"

#include "base/error.h"
#include "compile/digest.h"
#include "platform/files.h"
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
       "later, "
       "or set CUBIND_HOST_CXX to its path");
}

std::string host_cxx_program() {
  const std::vector<std::string> command = host_cxx_command();
  const bool has_launcher = command.size() > 1 && !command[1].starts_with('-');
  return has_launcher ? find_program(command[1]).value_or(command[0]) : command[0];
}

std::string host_cxx_identity() {
  return cat(join(host_cxx_command(), " "), " ", stamp_of(host_cxx_program()));
}

}  // namespace cubind
