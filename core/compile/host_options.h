#pragma once

#include <string>
#include <vector>

#include "compile/program.h"

namespace cubind {

/// What a Source's NVRTC options mean to the host compiler. Those that only steer a GPU's code are dropped.
struct HostOptions {
  std::string standard = "c++17";
  std::vector<std::string> include_dirs;
  // These two are directives, not flags, so that they come after the built-ins: -Dlane=3 would break those.
  std::string macros;
  std::string includes;
};

HostOptions host_options(const Source& source);

}  // namespace cubind
