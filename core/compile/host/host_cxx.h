#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cubind {

// The machine's C++ compiler, which the host device and nvcc need. Each throws Unavailable if there is none.

/// The command that runs it. CXX may hold flags or a launcher, as in "ccache g++".
std::vector<std::string> host_cxx_command();

/// The compiler itself, without those.
std::string host_cxx_program();

/// Changes if it is replaced, and with the variables that steer it. Runs no process.
std::string host_cxx_identity();

/// Where it looks for headers. Nothing if it does not say, or if its command has a flag that may name a file.
std::optional<std::vector<std::string>> host_cxx_header_folders();

/// Those of them that variables name. Needs no compiler.
std::vector<std::string> cxx_folders_in_variables();

}  // namespace cubind
