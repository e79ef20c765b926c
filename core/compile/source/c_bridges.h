#pragma once

#include <map>
#include <string>

namespace cubind {

/// The text of <stdint.h>, <cstdint> and the other C headers for device code, by name. They use nothing of
/// libcu++, whose <cmath> alone takes many times as long to compile as a small kernel.
std::map<std::string, std::string> c_bridges();

}  // namespace cubind
