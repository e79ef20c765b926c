#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace cubind {

using Checksum = std::array<std::uint64_t, 2>;

Checksum checksum_of(ByteView bytes);

/// A 128-bit hash of a sequence of parts, in which the parts' boundaries count too.
class Digest {
 public:
  void add(std::string_view part);
  void add(std::span<const std::string> parts);
  [[nodiscard]] std::string hex() const;

 private:
  Checksum state_{};
};

}  // namespace cubind
