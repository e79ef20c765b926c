#pragma once

#include <optional>
#include <string>

namespace cubind {

/// The C++ spelling of an Itanium-mangled symbol or type, as device code has on every system.
std::optional<std::string> demangle(const std::string& mangled);

}  // namespace cubind
