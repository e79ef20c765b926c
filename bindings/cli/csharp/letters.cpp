#include "csharp/letters.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <utility>

namespace cubind_cli::csharp {
namespace {

using Range = std::pair<char32_t, char32_t>;

/// Unicode's blocks of punctuation and symbols, and the commonest marks from among the scripts' letters. The
/// C library's tables would give names that depend on the machine's locales.
constexpr auto kSigns = std::to_array<Range>(
    {{0x80, 0xA9},     {0xAB, 0xB4},     {0xB6, 0xB9},     {0xBB, 0xBF},     {0xD7, 0xD7},
     {0xF7, 0xF7},     {0x2C2, 0x2C5},   {0x2D2, 0x2DF},   {0x37E, 0x37E},   {0x387, 0x387},
     {0x55A, 0x55F},   {0x589, 0x58A},   {0x5BE, 0x5BE},   {0x5F3, 0x60F},   {0x61B, 0x61F},
     {0x66A, 0x66D},   {0x6D4, 0x6D4},   {0x964, 0x965},   {0x2000, 0x208F}, {0x20A0, 0x2109},
     {0x2114, 0x2125}, {0x2127, 0x2BFF}, {0x2E00, 0x3004}, {0x3008, 0x3020}, {0x3030, 0x3030},
     {0x309B, 0x309C}, {0x30A0, 0x30A0}, {0x30FB, 0x30FB}, {0x3200, 0x33FF}, {0xD800, 0xF8FF},
     {0xFE00, 0xFE6F}, {0xFEFF, 0xFF0F}, {0xFF1A, 0xFF20}, {0xFF3B, 0xFF40}, {0xFF5B, 0xFF65},
     {0xFFE0, 0xFFFF}});

bool is_continuation(unsigned char byte) { return (byte & 0xC0) == 0x80; }

bool is_letter_or_digit(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  if (character.size() == 1) return first < 0x80 && std::isalnum(first) != 0;
  // C# takes nothing beyond U+FFFF, which is where three bytes end.
  if (character.size() > 3 || std::cmp_not_equal(std::countl_one(first), character.size())) return false;
  char32_t code = first & (0x7FU >> character.size());
  for (const unsigned char byte : character.substr(1)) code = code << 6 | (byte & 0x3FU);
  return std::ranges::none_of(kSigns,
                              [&](Range signs) { return signs.first <= code && code <= signs.second; });
}

}  // namespace

std::string only_letters_and_digits(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view character(text.begin(),
                                     std::find_if_not(text.begin() + 1, text.end(), is_continuation));
    result += is_letter_or_digit(character) ? character : " ";
    text.remove_prefix(character.size());
  }
  return result;
}

}  // namespace cubind_cli::csharp
