#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reflect/contents.h"

namespace cubind {

// The Program format's two primitives: numbers of 7 bits a byte, and strings that follow their length.

class WireWriter {
 public:
  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<std::byte>(value | 0x80));
    bytes.push_back(static_cast<std::byte>(value));
  }
  template <class T>
  void choice(T value) {
    number(static_cast<std::uint64_t>(value));
  }
  void blob(ByteView data) {
    number(data.size());
    bytes.insert(bytes.end(), data.begin(), data.end());
  }
  void text(std::string_view data) { blob(as_bytes(data)); }

  Bytes bytes;
};

inline void require_intact(bool condition, std::string_view otherwise) {
  if (!condition)
    fail(Status::BadImage, "the saved program is damaged: ", otherwise, ". Compile and save it again.");
}

class WireReader {
 public:
  explicit WireReader(ByteView bytes) : rest_(bytes) {}

  std::uint64_t number(std::uint64_t most = UINT64_MAX) {
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      require_intact(shift < 64, "a number is too long");
      const auto byte = static_cast<std::uint64_t>(take(1)[0]);
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    require_intact(value <= most, "a number is out of range");
    return value;
  }
  /// A bool, or an enum whose greatest value is `last`.
  template <class T>
  T choice(T last) {
    return static_cast<T>(number(static_cast<std::uint64_t>(last)));
  }
  /// The length of a list, each of whose items takes at least a byte.
  std::uint64_t count() { return number(rest_.size()); }
  ByteView blob() { return take(number()); }
  std::string text() { return std::string(as_text(blob())); }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  ByteView take(std::uint64_t size) {
    require_intact(size <= rest_.size(), "it ends early");
    const ByteView part = rest_.first(size);
    rest_ = rest_.subspan(size);
    return part;
  }

  ByteView rest_;
};

}  // namespace cubind
