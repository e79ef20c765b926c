#pragma once

#include <string>
#include <string_view>

#include "description.h"

namespace cubind_cli::csharp {

struct ClassName {
  std::string space;  ///< Empty for the global namespace.
  std::string name;
};

// Each says what is wrong with the name, or gives empty text.
std::string fault_in_namespace(const std::string& space);
std::string fault_in_class(const std::string& name);

/// "SimModule" for "kernels/sim.cu".
std::string class_for_file(const std::string& path);

/// A whole C# file, with the `saved` program inside it.
std::string module_file(const Description& description, const ClassName& name, std::string_view saved);

}  // namespace cubind_cli::csharp
