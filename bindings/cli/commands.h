#pragma once

#include "csharp/module.h"
#include "input.h"
#include "output.h"

namespace cubind_cli {

void inspect(Input input, bool as_json);
void compile(const Input& input, const Output& output);
void generate_csharp(const Input& input, const Output& output, csharp::ClassName name);

}  // namespace cubind_cli
