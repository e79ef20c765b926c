#include "compile/host_options.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string_view>

namespace cubind {
namespace {

/// The value of `options[at]` if that is "-Dx", "-D x", "--define-macro=x" or the like. Steps over a value
/// that is an option of its own.
std::optional<std::string> value_of(const std::vector<std::string>& options, std::size_t& at,
                                    std::string_view short_name, std::string_view long_name) {
  const std::string& option = options[at];
  for (const std::string_view name : {long_name, short_name}) {
    if (!option.starts_with(name)) continue;
    const std::size_t start = option.find_first_not_of("= ", name.size());
    if (start != std::string::npos) return option.substr(start);
    if (at + 1 < options.size()) return options[++at];
  }
  return std::nullopt;
}

// The blank line keeps a value that ends in a backslash from taking in the next directive.
std::string define(std::string_view macro) {
  const std::size_t equals = macro.find('=');
  if (equals == std::string_view::npos) return cat("#define ", macro, " 1\n");
  return cat("#define ", macro.substr(0, equals), " ", macro.substr(equals + 1), "\n\n");
}

}  // namespace

HostOptions host_options(const Source& source) {
  HostOptions host;
  if (!source.path.empty()) {
    host.include_dirs.push_back(std::filesystem::absolute(source.path).parent_path().string());
  }
  host.include_dirs.insert(host.include_dirs.end(), source.include_dirs.begin(), source.include_dirs.end());
  for (const std::string& macro : source.defines) host.macros += define(macro);

  const std::vector<std::string>& options = source.options;
  for (std::size_t at = 0; at < options.size(); ++at) {
    if (const auto macro = value_of(options, at, "-D", "--define-macro")) {
      host.macros += define(*macro);
    } else if (const auto name = value_of(options, at, "-U", "--undefine-macro")) {
      host.macros += cat("#undef ", *name, "\n");
    } else if (const auto dir = value_of(options, at, "-I", "--include-path")) {
      host.include_dirs.push_back(*dir);
    } else if (const auto header = value_of(options, at, "-include", "--pre-include")) {
      const bool in_memory =
          std::ranges::any_of(source.headers, [&](const auto& known) { return known.first == *header; });
      const bool on_disk = !in_memory && std::filesystem::exists(*header);
      host.includes +=
          cat("#include \"", on_disk ? std::filesystem::absolute(*header).string() : *header, "\"\n");
    } else if (const auto standard = value_of(options, at, "-std", "--std")) {
      // The built-ins need C++17.
      host.standard = standard->starts_with("c++2") ? *standard : "c++17";
    }
  }
  return host;
}

}  // namespace cubind
