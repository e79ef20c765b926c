// Finding and running nvcc, for sources that NVRTC cannot compile.
//
// Only nvcc's device pass runs, so a source's host code is never built. nvcc hands its arguments on through a
// shell and splits them at commas, yet the user's text must stay text. So macros reach it in a file, folders
// reach it through links with plain names, and any other flag that a shell would act on is refused.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/cuda/translator.h"
#include "compile/host/host_cxx.h"

namespace cubind {

/// The first nvcc whose output `target` can run, or else the first. With none it throws Unavailable, in a
/// message that begins with `need`.
Toolkit find_nvcc(Target target, std::string_view need);

/// Asks the program, once per process. Throws Unavailable if it is no nvcc.
const CompilerFacts& nvcc_facts(const std::string& program);

std::unique_ptr<Translator> nvcc_translator(const Unit& unit, Architecture architecture, Purpose purpose,
                                            Reads& reads);

/// The flags that give nvcc its C++ compiler; none if the user has named one.
std::vector<std::string> nvcc_cxx_flags(const Options& options);

/// Changes with the variables that steer nvcc, and with its C++ compiler. Runs no process.
std::string nvcc_settings(const Options& options);

/// Where nvcc looks for headers, besides the user's folders. Nothing if it does not say, or if a variable
/// gives it a flag that may name a file.
std::optional<CxxFolders> nvcc_header_folders(const Unit& unit);

}  // namespace cubind
