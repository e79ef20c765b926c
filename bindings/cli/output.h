#pragma once

#include <string>
#include <string_view>

#include "input.h"

namespace cubind_cli {

struct Output {
  std::string path;     ///< Empty for standard output.
  std::string depfile;  ///< Empty for none.
};

/// Replaces the output, and its dependency file, whole or not at all. It refuses to replace an input.
void deliver(const Output& output, std::string_view contents, const Input& input, const Program& program);

}  // namespace cubind_cli
