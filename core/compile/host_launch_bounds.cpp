#include "compile/host_launch_bounds.h"

#include <algorithm>
#include <map>

#include "compile/host_builtins/cubind/abi.h"
#include "compile/passes.h"
#include "platform/files.h"
#include "reflect/names.h"
#include "reflect/ptx_tokens.h"

namespace cubind {
namespace {

bool mentions_bounds(const Unit& unit) {
  const auto in = [](std::string_view text) { return text.find("__launch_bounds__") != text.npos; };
  return in(unit.text) || std::ranges::any_of(unit.options.flags, in) ||
         std::ranges::any_of(unit.source.headers, [&](const auto& header) { return in(header.second); }) ||
         std::ranges::any_of(unit.user_headers,
                             [&](const auto& header) { return in(as_text(read_file(header.second))); });
}

// The symbol of an internal kernel can differ between two compiles.
std::string key_of(std::string_view symbol) {
  const CppName name = cpp_name(std::string(symbol));
  return name.name + name.signature;
}

std::map<std::string, std::uint64_t> bounds_in(std::string_view ptx) {
  std::map<std::string, std::uint64_t> bounds;
  std::string_view kernel;
  for (PtxTokens tokens(ptx); !tokens.peek().empty();) {
    const std::string_view token = tokens.take();
    if (token == ".entry") kernel = tokens.take();
    if (token == ".maxntid") bounds[key_of(kernel)] = tokens.take_number();
  }
  return bounds;
}

}  // namespace

std::vector<std::uint64_t> launch_bounds(const Unit& unit, const Interface& interface) {
  std::vector<std::uint64_t> most(interface.kernels.size(), cubind_host_abi::kMaxThreads);
  if (!mentions_bounds(unit)) return most;
  const CodeCompile code = compile_code(unit, {.number = 75, .is_virtual = true});
  const std::string_view ptx = as_text(code.image.bytes);
  const auto bounds = bounds_in(ptx.substr(0, ptx.find('\0')));
  for (std::size_t i = 0; i < most.size(); ++i) {
    const auto found = bounds.find(key_of(interface.kernels[i].symbol));
    if (found != bounds.end()) most[i] = std::min(most[i], found->second);
  }
  return most;
}

}  // namespace cubind
