#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubind {

// What a C++ compiler, alone or under nvcc, tells of its headers.

/// The files that exist among those in the make rule that -MD wrote.
std::vector<std::string> files_in_rule(std::string_view rule);

/// Runs `command`, which must hand -v to the compiler, to learn where it looks for headers. Folders that do
/// not exist yet are included. Nothing if it does not say.
std::optional<std::vector<std::string>> searched_folders(std::vector<std::string> command);

}  // namespace cubind
