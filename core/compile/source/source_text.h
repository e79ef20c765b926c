#pragma once

#include <string>
#include <string_view>

#include "compile/source/source.h"
#include "program/program.h"

namespace cubind {

constexpr std::uint64_t kMostSourceBytes = std::uint64_t{64} << 20;

/// UTF-8 with no byte order mark, from UTF-8 or UTF-16, in which a lone CR becomes LF. Text with a NUL is
/// refused, naming it `what`.
std::string decode_text(std::string_view raw, std::string_view what);

/// The text of `source`, read from its file if it has one.
std::string read_source_text(const Source& source);

}  // namespace cubind
