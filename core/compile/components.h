#pragma once

#include <cstdint>
#include <string>

#include "program/program.h"

namespace cubind {

/// The numbers are those of the CUBIND_COMPONENT constants.
enum class Component : std::uint8_t { Nvrtc, Headers, Nvcc, HostCompiler, Cache };

struct Installed {
  std::string path;
  int version = 0;  ///< 13000 for 13.0; 0 where there is none to tell.
};

/// What a compile for `target` would use. Throws Unavailable, with the fix.
Installed find_component(Component component, Target target);

}  // namespace cubind
