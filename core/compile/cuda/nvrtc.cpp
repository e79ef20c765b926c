#include "compile/cuda/nvrtc.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "platform/folders.h"
#include "platform/lifecycle.h"
#include "platform/shared_library.h"

namespace cubind {
namespace {

constexpr int kOutOfMemory = 1;
constexpr int kInvalidOption = 5;
constexpr int kCompilationError = 6;
constexpr int kFirstWithOwnCache = 12090;

std::vector<SharedLibrary> open_libraries(const Toolkit& toolkit) {
  std::vector<SharedLibrary> libraries;
  std::string error;
  // NVRTC opens its builtins by bare name, which works from any folder only if they are loaded already.
  const std::string folder = parent_folder(toolkit.compiler);
  for (const std::string& name : list_folder(folder)) {
    if (!name.starts_with(cat("libnvrtc-builtins.so.", toolkit.major, "."))) continue;
    if (auto builtins = SharedLibrary::open(cat(folder, "/", name), error))
      libraries.push_back(std::move(*builtins));
  }
  auto library = SharedLibrary::open(toolkit.compiler, error);
  if (!library) {
    fail(Status::Unavailable, "cannot load NVRTC: ", error,
         ". Install it again, or set CUDA_HOME to another toolkit.");
  }
  libraries.push_back(std::move(*library));
  return libraries;
}

}  // namespace

// Declared here, not by nvrtc.h, so that building cubind needs no NVRTC.
struct Nvrtc::Functions {
  using Handle = struct NvrtcProgram*;
  using Strings = const char* const*;

  template <class Signature>
  Signature* find(const char* name) const {
    void* address = libraries.back().find(name);
    if (address == nullptr)
      fail(Status::Unavailable, "this NVRTC has no ", name, ". Install NVRTC 12 or 13.");
    return reinterpret_cast<Signature*>(address);
  }

  /// One of a program's outputs, which NVRTC gives through a pair of functions.
  struct Output {
    int (*size)(Handle, std::size_t*);
    int (*copy)(Handle, void*);
  };

  [[nodiscard]] Output output(const std::string& name) const {
    return {find<int(Handle, std::size_t*)>((name + "Size").c_str()), find<int(Handle, void*)>(name.c_str())};
  }

  std::vector<SharedLibrary> libraries;
  const char* (*error_text)(int) = find<const char*(int)>("nvrtcGetErrorString");
  int (*create)(Handle*, const char*, const char*, int, Strings, Strings) =
      find<int(Handle*, const char*, const char*, int, Strings, Strings)>("nvrtcCreateProgram");
  int (*destroy)(Handle*) = find<int(Handle*)>("nvrtcDestroyProgram");
  int (*add_name)(Handle, const char*) = find<int(Handle, const char*)>("nvrtcAddNameExpression");
  int (*compile)(Handle, int, Strings) = find<int(Handle, int, Strings)>("nvrtcCompileProgram");
  int (*lowered_name)(Handle, const char*,
                      const char**) = find<int(Handle, const char*, const char**)>("nvrtcGetLoweredName");
  Output log = output("nvrtcGetProgramLog");
  Output ptx = output("nvrtcGetPTX");
  Output cubin = output("nvrtcGetCUBIN");
};

const Nvrtc& Nvrtc::of(const Toolkit& toolkit) {
  static std::mutex mutex;
  // Never destroyed: another thread may be compiling while the process exits.
  static auto* const loaded = new std::map<std::string, Nvrtc>;
  const std::scoped_lock lock(mutex);
  const auto found = loaded->find(toolkit.compiler);
  if (found != loaded->end()) return found->second;
  const CompilerLibraryCall call;
  return loaded->emplace(toolkit.compiler, Nvrtc(toolkit)).first->second;
}

Nvrtc::Nvrtc(const Toolkit& toolkit)
    : functions_(std::make_shared<Functions>(Functions{.libraries = open_libraries(toolkit)})) {
  int major = 0;
  int minor = 0;
  int count = 0;
  check(functions_->find<int(int*, int*)>("nvrtcVersion")(&major, &minor));
  version_ = major * 1000 + minor * 10;
  check(functions_->find<int(int*)>("nvrtcGetNumSupportedArchs")(&count));
  architectures_.resize(count);
  check(functions_->find<int(int*)>("nvrtcGetSupportedArchs")(architectures_.data()));
  std::ranges::sort(architectures_);
}

void Nvrtc::check(int result) const {
  if (result == 0) return;
  fail(result == kOutOfMemory ? Status::OutOfMemory : Status::CompileFailed,
       "NVRTC failed: ", functions_->error_text(result));
}

Translation Nvrtc::run(const NvrtcInput& input) const {
  const CompilerLibraryCall call;
  const Functions& api = *functions_;
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : input.headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  Functions::Handle program = nullptr;
  check(api.create(&program, input.text.c_str(), input.name.c_str(), static_cast<int>(names.size()),
                   texts.data(), names.data()));
  const std::unique_ptr<Functions::Handle, decltype(api.destroy)> owner(&program, api.destroy);
  for (const std::string& expression : input.name_expressions)
    check(api.add_name(program, expression.c_str()));

  std::vector<const char*> flags;
  const auto add_default = [&](const char* flag) {
    // NVRTC warns of an option that it is given twice, in either spelling.
    const auto is_it = [&](const std::string& given) { return given == flag || given == flag + 1; };
    if (std::ranges::none_of(input.flags, is_it)) flags.push_back(flag);
  };
#ifndef _WIN32
  add_default("--device-int128");
#endif
  // NVRTC's own cache initialises CUDA, after which a forked child cannot use the GPU.
  if (version_ >= kFirstWithOwnCache) add_default("--no-cache");
  for (const std::string& flag : input.flags) flags.push_back(flag.c_str());
  ++compiler_runs();
  const int result = api.compile(program, static_cast<int>(flags.size()), flags.data());

  const auto fetch = [&](const Functions::Output& from, auto& to) {
    std::size_t size = 0;
    check(from.size(program, &size));
    to.resize(size);
    if (size != 0) check(from.copy(program, to.data()));
  };
  Translation output{.succeeded = result == 0};
  fetch(api.log, output.log);
  output.log.erase(output.log.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
  if (!output.succeeded) {
    if (result != kCompilationError && result != kInvalidOption && output.log.empty()) check(result);
    return output;
  }
  fetch(api.ptx, output.ptx);
  fetch(api.cubin, output.cubin);
  for (const std::string& expression : input.name_expressions) {
    const char* symbol = nullptr;
    check(api.lowered_name(program, expression.c_str(), &symbol));
    output.symbols.emplace_back(symbol);
  }
  return output;
}

std::atomic<std::uint64_t>& compiler_runs() {
  static std::atomic<std::uint64_t> runs{0};
  return runs;
}

}  // namespace cubind
