#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "reflect/interface.h"

namespace cubind {

/// What an image was made for.
struct Architecture {
  int number = 0;           ///< 90 for sm_90.
  char variant = 0;         ///< 'a' for sm_90a, 'f' for sm_100f.
  bool is_virtual = false;  ///< PTX: compute_90.
  bool operator==(const Architecture&) const = default;
};

enum class Binding : std::uint8_t { Undefined, Weak, Strong };

/// A function or variable that one file shares with others.
struct Linkage {
  std::string symbol;
  Binding binding = Binding::Undefined;
  std::uint64_t size = 0;  ///< 0 for a function, or an array of unknown length.
};

struct PtxModule;

/// What a cubin or PTX says of itself. Its kernels and globals have names and sizes, but no types.
struct ImageContents {
  Architecture architecture;
  int cuda_version = 0;  ///< The oldest driver that can load it, as in `Target`; 0 where unknown.
  std::vector<KernelInfo> kernels;
  std::vector<GlobalInfo> globals;
  std::map<std::string, Bytes> debug_sections;
  std::map<std::uint64_t, std::string> files;  ///< By the numbers that debug data uses. PTX only.
  std::vector<Linkage> linkages;               ///< PTX only.
  std::shared_ptr<const PtxModule> ptx;  ///< The code as PTX. Null for a cubin that was built elsewhere.

  KernelInfo& add_kernel(std::string_view symbol);
  GlobalInfo& add_global(std::string_view symbol, std::uint64_t size, Space space);
};

// Readers check every extent before they use it, and throw BadImage.

template <class... Parts>
[[noreturn]] void refuse_damaged(std::string_view what, const Parts&... why) {
  fail(Status::BadImage, "the ", what, " is damaged: ", why..., ". Build or copy it again.");
}

bool is_cubin(ByteView image);
ImageContents read_cubin(ByteView image);

bool is_ptx(std::string_view text);
ImageContents read_ptx(std::string_view text);

bool is_fatbin(ByteView image);
/// The cubins and PTX texts inside, decompressed.
std::vector<Bytes> unpack_fatbin(ByteView image);

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline ByteView as_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

/// A part of `whole`, which is called `what` in the error if it lies outside.
ByteView checked_part(ByteView whole, std::uint64_t offset, std::uint64_t size, std::string_view what);

template <class T>
T checked_load(ByteView whole, std::uint64_t offset, std::string_view what) {
  return load<T>(checked_part(whole, offset, sizeof(T), what).data());
}

}  // namespace cubind
