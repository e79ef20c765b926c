#include "platform/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace cubind {

std::optional<std::string> demangle(const std::string& mangled) {
  int status = 0;
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, &status), release);
  if (status != 0 || !text) return std::nullopt;
  return text.get();
}

}  // namespace cubind
