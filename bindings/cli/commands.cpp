#include "commands.h"

#include <iostream>

#include "agreement.h"
#include "report.h"

namespace cubind_cli {
namespace {

std::string_view saved_bytes(const Program& program) {
  const void* data = nullptr;
  std::uint64_t bytes = 0;
  check(cubind_program_bytes(program.handle, &data, &bytes));
  return {static_cast<const char*>(data), bytes};
}

}  // namespace

void inspect(Input input, bool as_json) {
  // sm_90 is the newest target that CUDA 12 and 13 both know, so the most sources compile for it.
  if (input.targets.empty() && is_source(input.files[0])) input.targets = {"sm_90"};
  const Program program = open_input(input);
  const Description description(program.handle,
                                input.targets.empty() ? program.targets[0] : input.targets[0]);
  std::cout << (as_json ? json_report : text_report)(description, program.targets);
}

void compile(const Input& input, const Output& output) {
  const Program program = compile_input(input);
  deliver(output, saved_bytes(program), input, program);
}

void generate_csharp(const Input& input, const Output& output, csharp::ClassName name) {
  const std::string& file = input.files[0];
  const Program program = open_input(input);
  if (!is_source(file) && !input.targets.empty())
    throw Failure(cat("'", file, "' is compiled already, so it takes no --target"));
  Description description(program.handle, program.targets[0]);
  if (!description.is_typed())
    throw Failure(cat("'", file, "' has no types. Give its source, or a program that cubind compiled."));
  for (std::size_t i = 1; i < program.targets.size(); ++i)
    keep_what_agrees(description, Description(program.handle, program.targets[i]));
  if (name.name.empty()) name.name = csharp::class_for_file(file);
  deliver(output, csharp::module_file(description, name, saved_bytes(program)), input, program);
}

}  // namespace cubind_cli
