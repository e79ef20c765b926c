#include "csharp/kernels.h"

namespace cubind_cli::csharp {
namespace {

/// Kernel.Launch has an overload for each count up to this.
constexpr std::size_t kMostUnboxed = 16;

std::vector<std::string> parameter_names(const Declaration& kernel) {
  std::vector<std::string> names;
  names.reserve(kernel.parameters.size());
  for (const Member& parameter : kernel.parameters)
    names.push_back(parameter.name.empty() ? cat("arg", names.size() + 1) : parameter.name);
  return Scope({"grid", "block", "config"}).add_all(names, camel_case);
}

}  // namespace

void write_kernel(Code& code, const Mapping& mapping, const Declaration& kernel, const std::string& name) {
  const std::vector<std::string> names = parameter_names(kernel);
  std::string parameters;
  std::string arguments;
  for (std::size_t i = 0; i < names.size(); ++i) {
    parameters += cat(", ", mapping.of_value(kernel.parameters[i].type).value_or("object?"), " ", names[i]);
    arguments += ", " + names[i];
  }
  const std::string as_list =
      names.empty() ? "" : cat(", new global::Cubind.ArgumentList { ", arguments.substr(2), " }");
  const std::string declaration = code_in_docs(kernel_text(kernel));

  const auto write_method = [&](const char* result, const char* method, const char* action,
                                const std::string& passed) {
    // Only a LaunchConfig can give the size of its shared memory.
    if (!kernel.uses_dynamic_shared) {
      code.summary(action, declaration, ".");
      code.line("public ", result, " ", method, "(global::Cubind.Dim3 grid, global::Cubind.Dim3 block",
                parameters, ") =>");
      code.line("    this.", method, "(new global::Cubind.LaunchConfig(grid, block)", arguments, ");");
    }
    code.summary(action, declaration, ".");
    code.line("public ", result, " ", method, "(global::Cubind.LaunchConfig config", parameters, ") =>");
    code.line("    this.Untyped.", method, "(config", passed, ");");
  };

  code.summary(declaration);
  code.open("public sealed class ", name);
  code.line("internal ", name, "(global::Cubind.Kernel kernel) => this.Untyped = kernel;");
  code.summary(
      "The same kernel, with its resource figures, and with arguments that are checked at run time.");
  code.line("public global::Cubind.Kernel Untyped { get; }");
  write_method("void", "Launch", "Queues a launch of ", names.size() <= kMostUnboxed ? arguments : as_list);
  write_method("global::Cubind.BoundLaunch", "Bind", "Prepares, to run it many times, a launch of ", as_list);
  code.close();
}

}  // namespace cubind_cli::csharp
