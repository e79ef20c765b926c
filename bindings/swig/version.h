#pragma once

#include <cubind.h>

#include <array>
#include <sstream>
#include <string>

namespace cubind_swig {

inline std::array<int, 3> release_of(const char* version) {
  std::array<int, 3> numbers{};
  std::istringstream text(version);
  for (int& number : numbers) (text >> number).ignore();
  return numbers;
}

/// Why this module cannot work with the library that was loaded; null if it can.
inline const char* version_fault() {
  const std::array needed = release_of(CUBIND_VERSION_TEXT);
  const std::array found = release_of(cubind_version());
  if (found[0] == needed[0] && found >= needed) return nullptr;
  static const std::string message =
      "the SWIG module of cubind " CUBIND_VERSION_TEXT " needs a library of version " CUBIND_VERSION_TEXT
      " or a later " +
      std::to_string(needed[0]) + ".x, but the one that was loaded is version " + cubind_version() +
      ". Put the right libcubind.so on the library path, or build the module again";
  return message.c_str();
}

}  // namespace cubind_swig
