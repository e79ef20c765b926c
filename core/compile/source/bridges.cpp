#include "compile/source/bridges.h"

#include <algorithm>
#include <map>

#include "compile/source/stage.h"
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
        cat("#pragma once\n#include <cuda/std/", name, ">\n#include \"stdint.h\"\n#include \"stddef.h\"\n",
            "namespace std { using namespace ::cuda::std; }\n");
  }
  // The names that <cmath> puts in std would hide libcu++'s overloads for complex numbers.
  headers["complex"] += "#include \"math.h\"\nnamespace std {\n";
  for (const char* name : {"abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "exp",
                           "log", "log10", "pow", "sin", "sinh", "sqrt", "tan", "tanh"}) {
    headers["complex"] += cat("template <class _T, class... _R> __device__ auto ", name,
                              "(const complex<_T>& __z, const _R&... __rest) { return ::cuda::std::", name,
                              "(__z, __rest...); }\n");
  }
  headers["complex"] += R"(template <class _T, class... _None>
__device__ complex<_T> pow(const _T& __x, const complex<_T>& __z, _None...) { return ::cuda::std::pow(__x, __z); }
}
)";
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
  headers["cuda_runtime.h"] = R"(#pragma once
#include <cuda_runtime_api.h>
#include "limits.h"
#include "math.h"
#include "stddef.h"
#include "stdlib.h"
#include "string.h"
)";
  // The real one declares the driver's functions, which NVRTC refuses. Device code needs only this part.
  headers["cuda.h"] = R"(#pragma once
#include "stdint.h"
#include "stdlib.h"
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

/// CUB's own header of this name includes the algorithms that the host calls, which NVRTC refuses.
void add_cub_bridge(Headers& headers, const Toolkit& toolkit) {
  for (const std::string& folder : toolkit.include_dirs) {
    for (const char* level : {"thread", "warp", "block"}) {
      for (const std::string& name : list_folder(cat(folder, "/cub/", level))) {
        if (name.ends_with(".cuh")) headers["cub/cub.cuh"] += cat("#include <cub/", level, "/", name, ">\n");
      }
    }
  }
}

}  // namespace

HeaderSearch::HeaderSearch(const Unit& unit)
    : folders(unit.user_folders), system_folders(unit.toolkit.include_dirs), in_memory(unit.source.headers) {
  if (unit.may_include) add_bridges(unit);
  for (const auto* list : {&unit.named_toolkits, &unit.toolkit.include_dirs})
    folders.insert(folders.end(), list->begin(), list->end());
}

// NVRTC prefers a header in memory to any file, even for `#include "climits"` beside a file of that name,
// which CUDA 12's libcu++ relies on. So the bridges are files wherever a folder can be had.
void HeaderSearch::add_bridges(const Unit& unit) {
  Headers bridges = c_bridges();
  add_cpp_bridges(bridges);
  add_cuda_bridges(bridges, unit.toolkit);
  add_cub_bridge(bridges, unit.toolkit);
  try {
    const std::string folder = real_path(temporary_.emplace().path());
    for (const auto& [name, text] : bridges) write_source_file(cat(folder, "/", name), text);
    bridge_folder = folder;
    folders.push_back(folder);
    system_folders.push_back(folder);
  } catch (const Error&) {
    for (const auto& header : unit.source.headers) bridges.erase(header.first);
    for (const std::string& name : unit.file_names) bridges.erase(name);
    in_memory.insert(in_memory.end(), bridges.begin(), bridges.end());
  }
}

}  // namespace cubind
