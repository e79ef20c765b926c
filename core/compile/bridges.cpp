#include "compile/bridges.h"

#include <algorithm>
#include <map>

#include "compile/c_bridges.h"
#include "platform/folders.h"

namespace cubind {
namespace {

using Headers = std::map<std::string, std::string>;

/// The C++ library is libcu++ under its usual names.
void add_cpp_bridges(Headers& headers) {
  for (const char* name :
       {"array", "atomic", "bit", "bitset", "chrono", "complex", "concepts", "functional", "iterator",
        "numbers", "numeric", "optional", "ratio", "span", "tuple", "type_traits", "utility", "variant"}) {
    headers[name] =
        cat("#pragma once\n#include <cuda/std/", name, ">\n#include <stdint.h>\n#include <stddef.h>\n",
            "namespace std { using namespace ::cuda::std; }\n");
  }
  headers["limits"] =
      "#pragma once\n#include <cuda/std/limits>\nnamespace std { using ::cuda::std::numeric_limits; }\n";
  // libcu++ has no public <algorithm>, and most device code wants only these from it.
  headers["algorithm"] = R"(#pragma once
namespace std {
template <class _T> __device__ constexpr const _T& min(const _T& __a, const _T& __b) { return __b < __a ? __b : __a; }
template <class _T> __device__ constexpr const _T& max(const _T& __a, const _T& __b) { return __a < __b ? __b : __a; }
template <class _T> __device__ constexpr const _T& clamp(const _T& __v, const _T& __low, const _T& __high) {
  return __v < __low ? __low : __high < __v ? __high : __v;
}
}
)";
  for (const char* name : {"initializer_list", "new"}) headers[name] = "\n";
}

void add_cuda_bridges(Headers& headers, const Toolkit& toolkit) {
  // Under nvcc this header brings in the C library, and sources rely on that.
  headers["cuda_runtime.h"] =
      "#pragma once\n#include <cuda_runtime_api.h>\n#include <limits.h>\n#include <math.h>\n#include "
      "<stddef.h>\n"
      "#include <stdlib.h>\n#include <string.h>\n";
  // The real one declares the driver's functions, which NVRTC refuses. This is what device code takes from
  // it.
  headers["cuda.h"] = R"(#pragma once
#include <stdint.h>
#include <stdlib.h>
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef unsigned long long CUdeviceptr, CUtexObject, CUsurfObject;
typedef struct alignas(CUDA_VERSION < 13000 ? 64 : 128) CUtensorMap_st { cuuint64_t opaque[16]; } CUtensorMap;
)";
  // NVRTC has their device parts built in, so they can be empty where it was installed with no headers.
  for (const char* name :
       {"builtin_types.h", "cuda_runtime_api.h", "device_functions.h", "device_launch_parameters.h",
        "math_functions.h", "vector_functions.h", "vector_types.h"}) {
    const auto has_it = [&](const std::string& folder) { return is_regular_file(cat(folder, "/", name)); };
    if (std::ranges::none_of(toolkit.include_dirs, has_it)) headers[name] = "\n";
  }
}

/// libcu++ defines the C macros whether or not a bridge has, in other words but with the same values.
void silence_redefinitions(Headers& headers, const Unit& unit) {
  for (const char* name :
       {"cuda/std/cfloat", "cuda/std/climits", "cuda/std/cmath", "cuda/std/cstddef", "cuda/std/cstdint"}) {
    for (const auto* folders : {&unit.options.include_dirs, &unit.toolkit.include_dirs}) {
      for (const std::string& folder : *folders) {
        const std::string path = cat(folder, "/", name);
        if (headers.contains(name) || !is_regular_file(path)) continue;
        headers[name] =
            cat("#pragma once\n#pragma nv_diagnostic push\n#pragma nv_diag_suppress 47\n#include \"",
                real_path(path), "\"\n#pragma nv_diagnostic pop\n");
      }
    }
  }
}

/// NVRTC prefers a header in memory to any file. This one leads to the user's file of the same name, which
/// may in turn include the standard one.
std::string deferring_to(const std::string& path, std::string bridge, std::size_t number) {
  constexpr std::string_view kOnce = "#pragma once\n";
  if (bridge.starts_with(kOnce)) bridge.erase(0, kOnce.size());
  const std::string inside = cat("__CUBIND_INSIDE_", number);
  const std::string done = cat("__CUBIND_BRIDGED_", number);
  return cat("#ifndef ", inside, "\n#define ", inside, "\n#include \"", path, "\"\n#undef ", inside,
             "\n#elif !defined(", done, ")\n#define ", done, "\n", bridge, "#endif\n");
}

}  // namespace

std::vector<std::pair<std::string, std::string>> headers_with_bridges(const Unit& unit) {
  Headers headers = c_bridges();
  add_cpp_bridges(headers);
  add_cuda_bridges(headers, unit.toolkit);
  std::size_t number = 0;
  for (auto& [name, text] : headers) {
    const auto users = unit.user_headers.find(name);
    if (users != unit.user_headers.end()) text = deferring_to(users->second, text, number++);
  }
  silence_redefinitions(headers, unit);
  for (const auto& [name, text] : unit.source.headers) headers[name] = text;
  return {headers.begin(), headers.end()};
}

}  // namespace cubind
