#pragma once

#include <string>
#include <string_view>

#include "compile/translator.h"

namespace cubind {

/// The first nvcc whose output `target` can run, or else the first. With none it throws Unavailable, in a
/// message that begins with `need`.
Toolkit find_nvcc(Target target, std::string_view need);

/// Asks the program, once per process. Throws Unavailable if it is no nvcc.
const CompilerFacts& nvcc_facts(const std::string& program);

/// Changes with the settings, other than a source's own, that steer nvcc.
std::string nvcc_settings();

}  // namespace cubind
