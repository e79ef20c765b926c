#pragma once

#include <string>
#include <string_view>

namespace cubind_cli::csharp {

/// UTF-8 text with a space for each character that is no letter or digit to C#.
std::string only_letters_and_digits(std::string_view text);

}  // namespace cubind_cli::csharp
