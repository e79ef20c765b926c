#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cubind {

// A flag that names a file or folder can change a result while the key stays the same, and each release of a
// compiler adds such flags. So these accept only flags that are known to name none.

/// For nvcc or NVRTC. One may hold several words. The path of the C++ compiler is accepted too.
bool are_known_flags(std::span<const std::string> flags);

bool is_known_cxx_flag(std::string_view flag);

/// The parts between white space.
std::vector<std::string> words_of(std::string_view text);

}  // namespace cubind
