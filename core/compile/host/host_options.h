#pragma once

#include <string>
#include <vector>

#include "compile/source/stage.h"

namespace cubind {

/// What a source's options mean to the host compiler. Those that only steer a GPU's code are dropped.
struct HostOptions {
  std::vector<std::string> flags;
  /// Macros and pre-includes. As directives they follow the built-ins, which -Dlane=3 would break.
  std::string directives;
};

HostOptions host_options(const Unit& unit, const Stage& stage);

}  // namespace cubind
