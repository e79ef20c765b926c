#include "compile/host_compiler.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <system_error>

#include "compile/host_entries.h"
#include "compile/host_headers.h"
#include "compile/host_object.h"
#include "compile/host_options.h"
#include "compile/toolkit.h"
#include "platform/files.h"
#include "platform/process.h"
#include "reflect/contents.h"
#include "reflect/names.h"

namespace cubind {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

constexpr std::array kCompileFlags{
    "-O1", "-fPIC", "-pipe", "-w", "-fpermissive", "-fmax-errors=5", "-fno-diagnostics-color",
    // Device code has none of these.
    "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-math-errno", "-fno-stack-protector",
    "-U_FORTIFY_SOURCE",
    // Kernels pun types and overflow integers, and a GPU's compiler lets them.
    "-fno-strict-aliasing", "-fwrapv",
    // The table of entries may have to name a private type.
    "-fno-access-control",
    // Code that no kernel reaches is dropped, so inline PTX there does no harm.
    "-fwhole-program",
    // A unique symbol would be shared among all loads of the module.
    "-fvisibility=hidden", "-fno-gnu-unique",
    // An `extern __shared__` array has no initialiser to call.
    "-fno-extern-tls-init",
    // A large frame must not step over its fiber's guard page.
    "-fstack-clash-protection",
    // See host_builtins/cubind/faults.h and system.h.
    "-fsanitize=null,alignment,integer-divide-by-zero", "-fno-builtin-printf"};

/// The command that runs the compiler. CXX may hold flags or a launcher, as in "ccache g++".
Arguments find_compiler() {
  for (const char* variable : {"CUBIND_HOST_CXX", "CXX"}) {
    const std::optional<std::string> value = environment_variable(variable);
    if (!value) continue;
    if (const auto path = find_program(*value)) return {*path};
    Arguments words = split_outside_brackets(*value, " ");
    std::erase(words, "");
    const auto path = words.empty() ? std::nullopt : find_program(words[0]);
    if (!path) {
      fail(Status::Unavailable, "the host device needs a C++ compiler, but ", variable, " is '", *value,
           "', which is not a program; set CUBIND_HOST_CXX to the path of g++");
    }
    words[0] = *path;
    return words;
  }
  for (const char* name :
       {"x86_64-conda-linux-gnu-g++", "aarch64-conda-linux-gnu-g++", "g++", "c++", "clang++"}) {
    if (const auto path = find_program(name)) return {*path};
  }
  fail(Status::Unavailable,
       "the host device needs a C++ compiler, and PATH has no g++, c++ or clang++; install g++ 12 or later, "
       "or "
       "set CUBIND_HOST_CXX to its path");
}

bool mentions(std::string_view log, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return log.find(phrase) != log.npos; });
}

std::string_view obstacle(std::string_view log) {
  if (mentions(log, {"cubind: textures and surfaces"})) return "uses textures or surfaces";
  if (mentions(log, {"cubind: grid-wide barriers"})) return "uses a grid-wide barrier";
  if (mentions(log, {"another size under the host compiler"}))
    return "has a type whose size is not the GPU's here";
  if (mentions(log, {"Assembler messages", "'asm'", "‘asm’", "output constraint", "<inline asm>"})) {
    return "uses inline PTX";
  }
  return "needs something that the host compiler or the device's built-ins lack";
}

std::string string_literal(std::string_view text) {
  std::string out = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') out += '\\';
    out += letter == '\n' ? 'n' : letter;
  }
  return out + '"';
}

/// One compile, and its files.
class HostBuild {
 public:
  HostBuild(const Source& source, std::string_view text)
      : options_(host_options(source)), text_(text), name_(source.path.empty() ? "source.cu" : source.path) {
    if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
    write_host_headers(path("builtins"), toolkit_.include_dirs);
    for (const auto& [name, contents] : source.headers) write_header(name, contents);
  }

  Bytes run(const Interface& interface) {
    ProcessResult result = compile("", host_entries(interface, nullptr));
    if (result.exit_code != 0) {
      // What few sources need, and all would wait for, is left to a second try.
      const ProcessResult preprocessed = run_compiler({"-E", "-o", path("unit.ii")});
      if (preprocessed.exit_code != 0) refuse(result);
      const Scopes scopes = find_scopes(as_text(read_file(path("unit.ii"))));
      result = compile("#include <cubind/rare_builtins.h>\n", host_entries(interface, &scopes));
      if (result.exit_code != 0) refuse(result);
    }
    link();
    return read_file(path("module.so"));
  }

 private:
  // Deep, so that a name such as "../../common.h" stays inside our own folder.
  static constexpr std::string_view kSourceFolder = "source/_/_/_/_/_/_/_/_";

  [[nodiscard]] std::string path(std::string_view name) const { return cat(folder_.path(), "/", name); }
  [[nodiscard]] std::string unit() const { return cat(path(kSourceFolder), "/cubind-unit.cpp"); }

  void write_header(const std::string& name, std::string_view contents) const {
    const fs::path inside = fs::path(kSourceFolder) / name;
    if (name.starts_with('/') || std::ranges::count(inside, "..") > std::ranges::count(kSourceFolder, '_')) {
      fail(Status::Unsupported, "the host device cannot stand an in-memory header in for the path '", name,
           "'; give it a short relative name");
    }
    write_source_file(path(inside.string()), contents);
  }

  ProcessResult compile(std::string_view preamble, std::string_view entries) const {
    write_source_file(unit(), cat("#include <cubind/builtins.h>\n", preamble, "#define __CUDACC_VER_MAJOR__ ",
                                  toolkit_.major, "\n", options_.macros, "#include <assert.h>\n",
                                  options_.includes, "#line 1 ", string_literal(name_), "\n", text_,
                                  "\n\n#line 1 \"<cubind's table of kernels and globals>\"\n", entries));
    return run_compiler({"-c", "-o", path("unit.o")});
  }

  [[nodiscard]] ProcessResult run_compiler(const Arguments& action) const {
    Arguments command = compiler_;
    command.insert(command.end(), kCompileFlags.begin(), kCompileFlags.end());
    command.insert(command.end(),
                   {"-std=" + options_.standard, "-I", path(kSourceFolder), "-I", path("builtins")});
    // A user may list the toolkit's folders too. The compiler then keeps them where -isystem has them: last.
    for (const std::string& dir : options_.include_dirs) command.insert(command.end(), {"-I", dir});
    for (const std::string& dir : toolkit_.include_dirs) command.insert(command.end(), {"-isystem", dir});
    command.insert(command.end(), action.begin(), action.end());
    command.push_back(unit());
    return run_process(command);
  }

  void link() const {
    Arguments command = compiler_;
    command.insert(command.end(), {"-shared", "-s", "-nodefaultlibs", "-Wl,-z,defs,-Bsymbolic", "-o",
                                   path("module.so"), path("unit.o")});
    const ObjectNeeds needs = read_object_needs(read_file(path("unit.o")));
    if (!needs.dynamic_shared.empty()) {
      write_source_file(path("shared.s"), dynamic_shared_assembly(needs.dynamic_shared));
      command.push_back(path("shared.s"));
    }
    // It doubles the time that linking takes.
    if (needs.cpp_library) command.emplace_back("-lstdc++");
    command.insert(command.end(), {"-lm", "-lc", "-lgcc"});
    if (const ProcessResult result = run_process(command); result.exit_code != 0) refuse(result);
  }

  // NVRTC has accepted the source by now, so a failure is a limit of this device and not the user's mistake.
  [[noreturn]] void refuse(const ProcessResult& result) const {
    constexpr std::size_t kLogLimit = 4000;
    fail(Status::Unsupported, "the host device cannot run ", name_, ", which ", obstacle(result.output),
         "; run it on a GPU, or put that part under #ifndef __CUBIND_HOST__. ", compiler_[0], " exited with ",
         result.exit_code, ":\n", result.output.substr(0, kLogLimit));
  }

  Arguments compiler_ = find_compiler();
  Toolkit toolkit_ = find_toolkit(Target{});
  HostOptions options_;
  std::string_view text_;
  std::string name_;
  TemporaryFolder folder_;
};

}  // namespace

Bytes compile_for_host(const Source& source, const std::string& text, const Interface& interface) {
  return HostBuild(source, text).run(interface);
}

std::string host_compiler_identity() {
  const Arguments compiler = find_compiler();
  std::error_code ignored;
  return cat(host_sources_digest(), " ", join(compiler, " "), " ", fs::file_size(compiler[0], ignored), " ",
             fs::last_write_time(compiler[0], ignored).time_since_epoch().count());
}

}  // namespace cubind
