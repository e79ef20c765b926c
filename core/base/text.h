#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cubind {

inline void append(std::string& out, std::string_view part) { out += part; }
inline void append(std::string& out, char part) { out += part; }
void append(std::string& out, std::integral auto part) { out += std::to_string(part); }

/// Concatenates strings and integers.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");

/// "1 value", "3 values".
std::string counted(std::uint64_t count, std::string_view noun);

/// "0x7f00".
std::string hex(std::uint64_t value);

/// Lower case with no underscores: the form in which `time_step` and `TimeStep` are equal.
std::string fold_name(std::string_view name);

/// A sentence for an unknown name, with a leading space: the near ones if any, else what there is.
std::string suggest(std::string_view wanted, std::span<const std::string> known);

}  // namespace cubind
