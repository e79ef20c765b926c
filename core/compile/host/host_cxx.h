// The machine's C++ compiler, which the host device and nvcc need.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubind {

/// The command that runs it. CXX may hold flags or a launcher, as in "ccache g++". Throws Unavailable.
std::vector<std::string> host_cxx_command();

/// The compiler itself, without those.
std::string host_cxx_program();

/// Changes if it is replaced, and with the variables that steer it. Runs no process.
std::string host_cxx_identity();

/// Where a C++ compiler looks for headers, besides the folders that cubind names. Some may not exist yet.
struct CxxFolders {
  std::vector<std::string> chosen;     ///< By the user, as in CPATH.
  std::vector<std::string> installed;  ///< With links resolved.
};

/// Runs `command`, which must hand -v to the compiler. Nothing if the compiler does not say.
std::optional<CxxFolders> searched_folders(std::vector<std::string> command);

/// The same for `host_cxx_command`. Nothing too if that has a flag that may name a file.
std::optional<CxxFolders> host_cxx_header_folders();

/// The prerequisites in the make rule that -MD wrote.
std::vector<std::string> files_in_rule(std::string_view rule);

}  // namespace cubind
