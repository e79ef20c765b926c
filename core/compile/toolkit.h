#pragma once

#include <string>
#include <vector>

#include "compile/program.h"

namespace cubind {

/// An NVRTC library and the headers that go with it.
struct Toolkit {
  std::string library;
  int major = 0;  ///< 13 for CUDA 13.
  std::vector<std::string> include_dirs;
};

struct ToolkitSearch {
  std::vector<Toolkit> found;  ///< The best first.
  std::vector<std::string> tried;
};

/// Looks in every known place, afresh. Loads no library unless only the system's loader can find one.
ToolkitSearch search_toolkits();

/// The first toolkit found whose output `target` can run, or else the first. Throws Unavailable if none.
Toolkit choose_toolkit(const ToolkitSearch& search, Target target);

/// `choose_toolkit` over a search that is made once per process.
Toolkit find_toolkit(Target target);

/// The folders that hold cuda_fp16.h, libcu++ and the like. Throws Unavailable if there is no toolkit.
std::vector<std::string> toolkit_include_dirs();

}  // namespace cubind
