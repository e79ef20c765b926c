#include "compile/host_options.h"

#include <algorithm>
#include <string_view>

#include "compile/nvrtc.h"
#include "compile/source_text.h"
#include "platform/folders.h"

namespace cubind {
namespace {

// The blank line keeps a value that ends in a backslash from taking in the next directive.
std::string define(std::string_view macro) {
  const std::size_t equals = macro.find('=');
  if (equals == std::string_view::npos) return cat("#define ", macro, " 1\n");
  return cat("#define ", macro.substr(0, equals), " ", macro.substr(equals + 1), "\n\n");
}

std::string version_macros(int version) {
  return define(cat("__CUDACC_VER_MAJOR__=", version / 1000)) +
         define(cat("__CUDACC_VER_MINOR__=", version % 1000 / 10)) + define(cat("CUDART_VERSION=", version));
}

std::string pre_include(const std::string& name, const Source& source) {
  const bool in_memory =
      std::ranges::any_of(source.headers, [&](const auto& header) { return header.first == name; });
  return cat("#include \"", !in_memory && is_regular_file(name) ? real_path(name) : name, "\"\n");
}

}  // namespace

HostOptions host_options(const Unit& unit) {
  HostOptions host{.directives = version_macros(Nvrtc::of(unit.toolkit).version())};
  std::string standard = "c++17";
  for (const std::string& flag : unit.options.flags) {
    const std::string value = flag.substr(flag.find('=') + 1);
    if (flag.starts_with("--define-macro=")) host.directives += define(value);
    if (flag.starts_with("--undefine-macro=")) host.directives += cat("#undef ", value, "\n");
    // The built-ins need C++17 at least.
    if (flag.starts_with("--std=c++2")) standard = value;
  }
  host.directives += "#include <assert.h>\n";
  for (const std::string& name : unit.options.pre_includes) host.directives += pre_include(name, unit.source);

  host.flags = {"-std=" + standard, "-iquote", real_path(parent_folder(source_name(unit.source)))};
  for (const std::string& dir : unit.options.include_dirs) {
    // A toolkit's folder must come after the headers that stand in for its own.
    host.flags.insert(host.flags.end(), {is_regular_file(dir + "/cuda_fp16.h") ? "-isystem" : "-I", dir});
  }
  for (const std::string& dir : unit.toolkit.include_dirs)
    host.flags.insert(host.flags.end(), {"-isystem", dir});
  return host;
}

}  // namespace cubind
