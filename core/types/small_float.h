#pragma once

#include <cstdint>
#include <optional>

#include "types/type.h"

namespace cubind {

// `format` is F16, BF16, F8E4M3 or F8E5M2.

double widen(Scalar format, std::uint32_t code);

/// Rounds to nearest, ties to even. Nothing if the value overflows, or is an infinity that the format lacks.
std::optional<std::uint32_t> narrow(Scalar format, double value);

}  // namespace cubind
