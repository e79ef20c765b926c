#include "compile/host/host_headers.h"

#include <array>
#include <set>

#include "compile/source/stage.h"
#include "platform/folders.h"

namespace cubind {
namespace {

// A kernel that includes one of these gets the small cubind/c_library.h. A library gets the real header.
constexpr std::array kCLibraryHeaders{"math.h", "stdio.h", "stdlib.h", "string.h", "time.h",
                                      "cmath",  "cstdio",  "cstdlib",  "cstring",  "ctime"};

// The standard headers that include one of those in turn.
constexpr std::array kStandardLibraries{
    "algorithm", "array",    "atomic", "bitset", "chrono", "complex",     "functional", "iterator", "memory",
    "numeric",   "optional", "random", "ranges", "span",   "string_view", "tuple",      "variant"};

// The built-ins hold what a kernel can use of these.
constexpr std::array kRuntimeHeaders{
    "builtin_types.h",  "cuda_runtime_api.h", "device_functions.h", "device_launch_parameters.h",
    "math_functions.h", "vector_functions.h", "vector_types.h"};

std::string as_library(std::string_view name) {
  return cat("#include <cubind/enter_library.h>\n#include_next <", name,
             ">\n#include <cubind/leave_library.h>\n");
}

std::set<std::string> toolkit_libraries(std::span<const std::string> toolkit_dirs) {
  std::set<std::string> names;
  for (const std::string& dir : toolkit_dirs) {
    for (const char* name : {"cuda_fp4.h", "cuda_fp6.h"}) {
      if (is_regular_file(cat(dir, "/", name))) names.insert(name);
    }
    for (const char* part : {"cuda/", "cuda/std/", "nv/"}) {
      for (const std::string& name : list_folder(cat(dir, "/", part))) {
        if (!name.starts_with('_') && is_regular_file(cat(dir, "/", part, name))) names.insert(part + name);
      }
    }
  }
  return names;
}

}  // namespace

void write_host_headers(const std::string& folder, const Toolkit& toolkit) {
  const auto write = [&](std::string_view name, std::string_view text) {
    write_source_file(cat(folder, "/", name), text);
  };
  for (const EmbeddedFile& file : host_builtin_files()) write(file.name, file.text);
  if (toolkit.is_nvcc) write("cuda_runtime.h", as_library("cuda_runtime.h"));
  for (const char* name : kCLibraryHeaders) {
    write(name, toolkit.is_nvcc ? as_library(name)
                                : cat("#if defined(__CUDACC__) || defined(__CUBIND_SMALL_C_LIBRARY)\n"
                                      "#include <cubind/c_library.h>\n#else\n#include_next <",
                                      name, ">\n#endif\n"));
  }
  for (const char* name : kRuntimeHeaders) {
    write(name, cat("#ifdef __CUDACC__\n#include <cubind/runtime_types.h>\n#else\n#include_next <", name,
                    ">\n#endif\n"));
  }
  write("cuda.h", "#if __has_include_next(<cuda.h>)\n#include_next <cuda.h>\n#endif\n");
  for (const char* name : kStandardLibraries) write(name, as_library(name));
  for (const std::string& name : toolkit_libraries(toolkit.include_dirs)) write(name, as_library(name));
}

}  // namespace cubind
