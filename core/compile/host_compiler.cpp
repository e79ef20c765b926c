#include "compile/host_compiler.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <system_error>

#include "compile/host_entries.h"
#include "compile/host_headers.h"
#include "compile/host_launch_bounds.h"
#include "compile/host_object.h"
#include "compile/host_options.h"
#include "compile/source_text.h"
#include "platform/files.h"
#include "platform/process.h"
#include "reflect/contents.h"
#include "reflect/names.h"

namespace cubind {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

constexpr std::array kCompileFlags{"-O1", "-fPIC", "-pipe", "-w", "-fvisibility=hidden",
                                   "-fno-diagnostics-color",
                                   // Device code has none of these.
                                   "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics",
                                   "-fno-math-errno", "-fno-stack-protector", "-U_FORTIFY_SOURCE",
                                   // Kernels pun types and overflow integers, and a GPU's compiler lets them.
                                   "-fno-strict-aliasing", "-fwrapv",
                                   // The table of entries may have to name a private type.
                                   "-fno-access-control",
                                   // A large frame must not step over its fiber's guard page.
                                   "-fstack-clash-protection",
                                   // See host_builtins/cubind/faults.h and system.h.
                                   "-fsanitize=null,alignment,integer-divide-by-zero", "-fno-builtin-printf"};

constexpr std::array kGccFlags{"-fpermissive", "-fmax-errors=5",
                               // Code that no kernel reaches is dropped, so inline PTX there does no harm.
                               "-fwhole-program",
                               // A unique symbol would be shared among all loads of the module.
                               "-fno-gnu-unique",
                               // An `extern __shared__` array has no initialiser to call.
                               "-fno-extern-tls-init"};

constexpr std::array kClangFlags{"-Wno-everything", "-ferror-limit=5"};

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
       "or set CUBIND_HOST_CXX to its path");
}

// By name, since asking would cost a process. `c++` is a link to the real one.
bool is_clang(const Arguments& compiler) {
  return std::ranges::any_of(compiler, [](const std::string& word) {
    std::error_code ignored;
    return fs::weakly_canonical(word, ignored).filename().string().find("clang") != std::string::npos;
  });
}

bool mentions(std::string_view log, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return log.find(phrase) != log.npos; });
}

std::string_view obstacle(std::string_view log) {
  if (mentions(log, {"cubind: textures and surfaces"})) return "uses textures or surfaces";
  if (mentions(log, {"cubind: grid-wide barriers"})) return "uses a grid-wide barrier";
  if (mentions(log, {"another size under the host compiler"})) {
    return "has a type whose size is not the GPU's here";
  }
  if (mentions(log,
               {"Assembler messages", "'asm'", "‘asm’", "output constraint", " in asm", "<inline asm>"})) {
    return "uses inline PTX";
  }
  if (mentions(log, {"/cub/", "/thrust/"})) return "uses CUB or Thrust";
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
      : unit_(source, find_toolkit(Target{})), options_(host_options(unit_)), text_(text) {
    write_host_headers(path("builtins"), unit_.toolkit.include_dirs);
    for (const auto& [name, contents] : source.headers) write_header(name, contents);
  }

  Bytes run(const Interface& interface) {
    const std::vector<std::uint64_t> bounds = launch_bounds(unit_, interface);
    ProcessResult result = compile("", host_entries(interface, bounds, nullptr));
    if (result.exit_code != 0) {
      // What few sources need, and all would wait for, is left to a second try.
      const ProcessResult preprocessed = run_compiler({"-E", "-o", path("unit.ii")});
      if (preprocessed.exit_code != 0) refuse(result);
      const Scopes scopes = find_scopes(as_text(read_file(path("unit.ii"))));
      result = compile("#include <cubind/rare_builtins.h>\n", host_entries(interface, bounds, &scopes));
      if (result.exit_code != 0) refuse(result);
    }
    link();
    return read_file(path("module.so"));
  }

 private:
  // Deep, so that a name such as "../../common.h" stays inside our own folder.
  static constexpr std::string_view kSourceFolder = "source/_/_/_/_/_/_/_/_";

  [[nodiscard]] std::string path(std::string_view name) const { return cat(folder_.path(), "/", name); }
  [[nodiscard]] std::string main_file() const { return cat(path(kSourceFolder), "/cubind-unit.cpp"); }

  void write_header(const std::string& name, std::string_view contents) const {
    const fs::path inside = fs::path(kSourceFolder) / name;
    if (name.starts_with('/') || std::ranges::count(inside, "..") > std::ranges::count(kSourceFolder, '_')) {
      fail(Status::Unsupported, "the host device cannot stand an in-memory header in for the path '", name,
           "'; give it a short relative name");
    }
    write_source_file(path(inside.string()), contents);
  }

  [[nodiscard]] ProcessResult compile(std::string_view preamble, std::string_view entries) const {
    write_source_file(main_file(), cat("#include <cubind/builtins.h>\n", preamble, options_.directives,
                                       "#line 1 ", string_literal(source_name(unit_.source)), "\n", text_,
                                       "\n\n#line 1 \"<cubind's table of kernels and globals>\"\n", entries));
    return run_compiler({"-c", "-o", path("unit.o")});
  }

  [[nodiscard]] ProcessResult run_compiler(const Arguments& action) const {
    Arguments command = compiler_;
    command.insert(command.end(), kCompileFlags.begin(), kCompileFlags.end());
    if (is_clang(compiler_)) {
      command.insert(command.end(), kClangFlags.begin(), kClangFlags.end());
    } else {
      command.insert(command.end(), kGccFlags.begin(), kGccFlags.end());
    }
    command.insert(command.end(), {"-I", path(kSourceFolder)});
    command.insert(command.end(), options_.flags.begin(), options_.flags.end());
    command.insert(command.end(), {"-I", path("builtins")});
    command.insert(command.end(), action.begin(), action.end());
    command.push_back(main_file());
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
    fail(Status::Unsupported, "the host device cannot run ", source_name(unit_.source), ", which ",
         obstacle(result.output), "; run it on a GPU, or put that part under #ifndef __CUBIND_HOST__. ",
         compiler_[0], " exited with ", result.exit_code, ":\n", result.output.substr(0, kLogLimit));
  }

  Arguments compiler_ = find_compiler();
  Unit unit_;
  HostOptions options_;
  std::string_view text_;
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
