#pragma once

#include <string>
#include <vector>

#include "description.h"

namespace cubind_cli {

// What `inspect` prints. `targets` are all that the program has.

std::string text_report(const Description& description, const std::vector<std::string>& targets);
std::string json_report(const Description& description, const std::vector<std::string>& targets);

}  // namespace cubind_cli
