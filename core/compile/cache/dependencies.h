#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "compile/cache/cache.h"
#include "compile/source/unit.h"

namespace cubind {

/// What the C++ compiler read for a build, under nvcc or for the host device.
struct CxxReads {
  std::set<std::string> files;
  std::set<std::string> builtins;  ///< The host device's own headers, by name.
  bool for_host = false;           ///< Whether it compiled for the host device.
  bool complete = true;
};

/// What a finished build depends on beyond its units' fingerprints, which stop at headers that are not the
/// user's: those headers, what they include, and each place where a new file would be found in their stead.
/// Nothing if that cannot be known.
std::optional<Dependencies> dependencies_of(std::span<const Unit> units, const CxxReads& reads);

}  // namespace cubind
