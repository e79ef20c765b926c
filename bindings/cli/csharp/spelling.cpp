#include "csharp/spelling.h"

#include <algorithm>
#include <cctype>

#include "api.h"

namespace cubind_cli::csharp {
namespace {

constexpr const char* kDigits = "0123456789";

bool is_in_word(unsigned char letter) { return letter == '_' || letter >= 0x80 || std::isalnum(letter) != 0; }

/// The "__4" of "cuda::std::__4::array" changes with the toolkit.
std::string without_private_scopes(std::string name) {
  for (std::size_t at = name.find("::__"); at != std::string::npos; at = name.find("::__", at + 1)) {
    const std::size_t end = name.find_first_of(":<>(), ", at + 2);
    if (end != std::string::npos && name[end] == ':') name.erase(at + 2, end - at);
  }
  return name;
}

std::string without_literal_suffixes(std::string name) {
  for (std::size_t at = name.find('<'); (at = name.find_first_of(kDigits, at)) != std::string::npos;) {
    const bool is_literal = !is_in_word(name[at - 1]);
    at = std::min(name.find_first_not_of(kDigits, at), name.size());
    if (is_literal) name.erase(at, name.find_first_not_of("ul", at) - at);
  }
  return name;
}

/// Replaces `from` where it starts a name, and so not in "my::cuda::std::" or "belong long".
std::string with_start_replaced(std::string name, std::string_view from, std::string_view to) {
  for (std::size_t at = name.find(from); at != std::string::npos; at = name.find(from, at + 1)) {
    if (at == 0 || (!is_in_word(name[at - 1]) && name[at - 1] != ':')) name.replace(at, from.size(), to);
  }
  return name;
}

}  // namespace

std::string as_written(std::string name) {
  return without_literal_suffixes(without_private_scopes(std::move(name)));
}

std::string for_any_compiler(const std::string& name) {
  std::string spelt = as_written(name);
  // The library calls libcu++'s complex numbers "complex<float>". int64_t is a long long only under NVRTC.
  for (const auto& [from, to] :
       {std::pair{"cuda::std::", "std::"}, {"std::complex<", "complex<"}, {"long long", "long"}})
    spelt = with_start_replaced(std::move(spelt), from, to);
  return spelt;
}

}  // namespace cubind_cli::csharp
