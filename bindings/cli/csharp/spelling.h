#pragma once

#include <string>

namespace cubind_cli::csharp {

/// A C++ name without what the compiler adds to it: "cuda::std::__4::array<int, 2ul>" gives
/// "cuda::std::array<int, 2>".
std::string as_written(std::string name);

/// The same, also without what differs between NVRTC and nvcc: "std::array<int, 2>".
std::string for_any_compiler(const std::string& name);

}  // namespace cubind_cli::csharp
