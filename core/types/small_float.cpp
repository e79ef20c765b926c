#include "types/small_float.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace cubind {
namespace {

struct Format {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity;

  [[nodiscard]] int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] std::uint32_t sign() const { return 1U << (exponent_bits + fraction_bits); }
  [[nodiscard]] std::uint32_t not_a_number() const { return sign() - 1; }
  /// The least code that is no finite number.
  [[nodiscard]] std::uint32_t limit() const {
    return has_infinity ? sign() - (1U << fraction_bits) : not_a_number();
  }
};

Format format_of(Scalar scalar) {
  if (scalar == Scalar::F16) return {5, 10, true};
  if (scalar == Scalar::BF16) return {8, 7, true};
  return scalar == Scalar::F8E5M2 ? Format{5, 2, true} : Format{4, 3, false};
}

}  // namespace

double widen(Scalar format, std::uint32_t code) {
  const Format layout = format_of(format);
  const std::uint32_t magnitude = code & (layout.sign() - 1);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude < layout.limit()) {
    const int exponent = std::max(static_cast<int>(magnitude >> layout.fraction_bits), 1);
    const std::uint32_t significand =
        magnitude - (static_cast<std::uint32_t>(exponent - 1) << layout.fraction_bits);
    value = std::ldexp(significand, exponent - layout.bias() - layout.fraction_bits);
  } else if (layout.has_infinity && magnitude == layout.limit()) {
    value = std::numeric_limits<double>::infinity();
  }
  return (code & layout.sign()) != 0 ? -value : value;
}

std::optional<std::uint32_t> narrow(Scalar format, double value) {
  const Format layout = format_of(format);
  const std::uint32_t sign = std::signbit(value) ? layout.sign() : 0;
  if (std::isnan(value)) return sign | layout.not_a_number();
  if (std::isinf(value)) return layout.has_infinity ? std::optional(sign | layout.limit()) : std::nullopt;

  constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int exact_exponent = static_cast<int>((bits >> 52) & 0x7FF) - 1023 + layout.bias();
  const int exponent = std::max(exact_exponent, 1);
  const int shift = 52 - layout.fraction_bits + exponent - exact_exponent;
  if (shift > 54) return sign;
  const std::uint64_t significand = (bits & (kHiddenBit - 1)) | kHiddenBit;
  const std::uint64_t half = std::uint64_t{1} << (shift - 1);
  const std::uint64_t rounded = (significand + half - 1 + ((significand >> shift) & 1)) >> shift;
  // The hidden bit, or a carry out of the fraction, adds the last 1 to the exponent.
  const std::uint64_t code = (static_cast<std::uint64_t>(exponent - 1) << layout.fraction_bits) + rounded;
  if (code >= layout.limit()) return std::nullopt;
  return sign | static_cast<std::uint32_t>(code);
}

}  // namespace cubind
