#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/cuda/translator.h"

namespace cubind {

/// The first nvcc whose output `target` can run, or else the first. With none it throws Unavailable, in a
/// message that begins with `need`.
Toolkit find_nvcc(Target target, std::string_view need);

/// Asks the program, once per process. Throws Unavailable if it is no nvcc.
const CompilerFacts& nvcc_facts(const std::string& program);

/// Those that give nvcc its C++ compiler; none if the user has named one.
std::vector<std::string> nvcc_cxx_flags(const Options& options);

/// Changes with the variables that steer nvcc, and with its C++ compiler. Runs no process.
std::string nvcc_settings(const Options& options);

/// Where nvcc looks for headers, besides the user's folders. Nothing if it does not say, or if a variable
/// gives it a flag that may name a file.
std::optional<std::vector<std::string>> nvcc_header_folders(const Unit& unit);

}  // namespace cubind
