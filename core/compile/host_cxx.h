#pragma once

#include <string>
#include <vector>

namespace cubind {

// The machine's C++ compiler, which the host device and nvcc need. Each throws Unavailable if there is none.

/// The command that runs it. CXX may hold flags or a launcher, as in "ccache g++".
std::vector<std::string> host_cxx_command();

/// The compiler itself, without those.
std::string host_cxx_program();

/// Changes if it is replaced. Runs no process.
std::string host_cxx_identity();

}  // namespace cubind
