#include "program/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cubind {

Checksum checksum_of(ByteView bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

void Digest::add(std::string_view part) {
  const std::array<Checksum, 2> both = {state_, checksum_of(std::as_bytes(std::span(part)))};
  state_ = checksum_of(std::as_bytes(std::span(both)));
}

void Digest::add(std::span<const std::string> parts) {
  add(std::to_string(parts.size()));
  for (const std::string& part : parts) add(part);
}

std::string Digest::hex() const {
  std::string text;
  for (const std::uint64_t word : state_) {
    for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[(word >> shift) & 15];
  }
  return text;
}

}  // namespace cubind
