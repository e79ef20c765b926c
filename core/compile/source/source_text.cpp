#include "compile/source/source_text.h"

#include "platform/files.h"
#include "reflect/contents.h"

namespace cubind {
namespace {

void append_utf8(std::string& out, std::uint32_t point) {
  const int trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  const std::uint32_t lead = trailing == 0 ? 0 : 0xff00 >> (trailing + 1);
  out += static_cast<char>(lead | point >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
}

std::string from_utf16(std::string_view raw, bool big_endian, std::string_view what) {
  const auto refuse = [&] { fail(Status::InvalidArgument, what, " is not valid UTF-16. Save it as UTF-8."); };
  const auto unit = [&](std::size_t at) {
    if (at + 2 > raw.size()) refuse();
    const std::uint32_t first = static_cast<unsigned char>(raw[at]);
    const std::uint32_t second = static_cast<unsigned char>(raw[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string out;
  for (std::size_t at = 0; at < raw.size(); at += 2) {
    std::uint32_t point = unit(at);
    if (point >= 0xd800 && point < 0xe000) {
      at += 2;
      if (point >= 0xdc00 || (unit(at) & 0xfc00) != 0xdc00) refuse();
      point = 0x10000 + ((point & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    append_utf8(out, point);
  }
  return out;
}

// With no byte order mark, it shows in the NULs of the first two letters, which in C++ are ASCII.
bool is_utf16(std::string_view raw) {
  if (raw.starts_with("\xfe\xff") || raw.starts_with("\xff\xfe")) return true;
  return raw.size() >= 4 && (raw[0] == 0) != (raw[1] == 0) && (raw[0] == 0) == (raw[2] == 0) &&
         (raw[1] == 0) == (raw[3] == 0);
}

}  // namespace

std::string decode_text(std::string_view raw, std::string_view what) {
  if (raw.size() > kMostSourceBytes) {
    fail(Status::InvalidArgument, what, " is over the limit of ", kMostSourceBytes >> 20,
         " MiB. Upload large tables as data instead.");
  }
  std::string text =
      is_utf16(raw) ? from_utf16(raw, raw[0] == 0 || raw[0] == '\xfe', what) : std::string(raw);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  text.erase(text.find_last_not_of('\0') + 1);
  // The compiler would stop at the NUL without a word.
  if (text.find('\0') != std::string::npos) {
    fail(Status::InvalidArgument, what, " holds a NUL byte, so it is not source text. A cubin or fatbin is ",
         "loaded, not compiled.");
  }
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text.compare(at, 2, "\r\n") != 0 && text.compare(at, 3, "\r\r\n") != 0) text[at] = '\n';
  }
  return text;
}

std::string read_source_text(const Source& source) {
  if (source.path.empty()) return decode_text(source.text, "the source");
  return decode_text(as_text(read_file(source.path, kMostSourceBytes)), cat("'", source.path, "'"));
}

}  // namespace cubind
