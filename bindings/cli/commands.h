#pragma once

#include "input.h"
#include "output.h"

namespace cubind_cli {

void inspect(Input input, bool as_json);
void compile(const Input& input, const Output& output);

}  // namespace cubind_cli
