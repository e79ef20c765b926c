#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "platform/files.h"
#include "reflect/contents.h"

namespace cubind {
namespace {

struct FileHeader {
  std::uint32_t magic;
  std::uint16_t version, header_size;
  std::uint64_t size;
};

struct EntryHeader {
  std::uint16_t kind, version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t compressed_size, options_offset;
  std::uint16_t minor, major;
  std::uint32_t architecture, name_offset, name_size;
  std::uint64_t flags, reserved, plain_size;
};

constexpr std::uint32_t kMagic = 0xba55ed50;
constexpr std::uint16_t kPtx = 1;
constexpr std::uint16_t kCubin = 2;
constexpr std::uint64_t kLz4 = 0x2000;
constexpr std::uint64_t kZstd = 0x8000;

[[noreturn]] void damaged(std::string_view why) {
  fail(Status::BadImage, "the fatbin is damaged: ", why, ". Build or copy it again.");
}

// A damaged header can claim any size, so neither decoder takes more memory than its input could fill.

Bytes decode_lz4(ByteView block, std::uint64_t limit) {
  constexpr std::uint64_t kBestRatio = 255;
  Bytes out(std::min({limit, block.size() * kBestRatio, std::uint64_t{LZ4_MAX_INPUT_SIZE}}));
  const int size =
      LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()), reinterpret_cast<char*>(out.data()),
                          static_cast<int>(block.size()), static_cast<int>(out.size()));
  if (size < 0) damaged("its compressed data is invalid");
  out.resize(size);
  return out;
}

Bytes decode_zstd(ByteView frame, std::uint64_t limit) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decoder(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!decoder) throw std::bad_alloc();
  Bytes out;
  ZSTD_inBuffer input{.src = frame.data(), .size = frame.size(), .pos = 0};
  for (;;) {
    const std::size_t done = out.size();
    out.resize(done + ZSTD_DStreamOutSize());
    ZSTD_outBuffer output{.dst = out.data(), .size = out.size(), .pos = done};
    const std::size_t left = ZSTD_decompressStream(decoder.get(), &output, &input);
    out.resize(output.pos);
    if (left == 0) return out;
    if (ZSTD_isError(left) != 0 || output.pos == done || output.pos > limit) {
      damaged("its compressed data is invalid");
    }
  }
}

/// `room` is what all the entries may still decompress to.
Bytes payload_of(const EntryHeader& entry, ByteView stored, std::uint64_t& room) {
  if ((entry.flags & (kLz4 | kZstd)) == 0) return {stored.begin(), stored.end()};
  if (entry.plain_size > room)
    damaged(cat("it decompresses to over the limit of ", kMostFileBytes >> 20, " MiB"));
  room -= entry.plain_size;
  const ByteView packed = checked_part(stored, 0, entry.compressed_size, "compressed data");
  Bytes plain = (entry.flags & kZstd) != 0 ? decode_zstd(packed, entry.plain_size)
                                           : decode_lz4(packed, entry.plain_size);
  if (plain.size() != entry.plain_size) damaged("an entry decompresses to the wrong size");
  return plain;
}

}  // namespace

bool is_fatbin(ByteView image) { return image.size() >= 4 && load<std::uint32_t>(image.data()) == kMagic; }

std::vector<Bytes> unpack_fatbin(ByteView image) {
  const auto header = checked_load<FileHeader>(image, 0, "the fatbin header");
  if (header.header_size < sizeof header) damaged("its header is too short");
  const ByteView body = checked_part(image, header.header_size, header.size, "the fatbin's body");
  std::vector<Bytes> images;
  std::uint64_t room = kMostFileBytes;
  for (std::uint64_t at = 0; at < body.size();) {
    const auto entry = checked_load<EntryHeader>(body, at, "a fatbin entry's header");
    if (entry.header_size < sizeof entry) damaged("an entry's header is too short");
    const ByteView stored = checked_part(body, at + entry.header_size, entry.size, "a fatbin entry");
    if (entry.kind == kPtx || entry.kind == kCubin) images.push_back(payload_of(entry, stored, room));
    at += entry.header_size + entry.size;
  }
  return images;
}

}  // namespace cubind
