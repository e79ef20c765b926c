#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compile/unit.h"

namespace cubind {

/// The in-memory headers for a compile, as (name, text): the user's, and a bridge for each standard header,
/// of which NVRTC has none.
std::vector<std::pair<std::string, std::string>> headers_with_bridges(const Unit& unit);

}  // namespace cubind
