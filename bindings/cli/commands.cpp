#include "commands.h"

#include <iostream>

#include "report.h"

namespace cubind_cli {

void inspect(Input input, bool as_json) {
  // The newest that CUDA 12 and 13 both know, so that the most sources compile.
  if (input.targets.empty() && is_source(input.files[0])) input.targets = {"sm_90"};
  const Program program = open_input(input);
  const Description description(program.handle,
                                input.targets.empty() ? program.targets[0] : input.targets[0]);
  std::cout << (as_json ? json_report : text_report)(description, program.targets);
}

void compile(const Input& input, const Output& output) {
  const Program program = compile_input(input);
  const void* data = nullptr;
  std::uint64_t bytes = 0;
  check(cubind_program_bytes(program.handle, &data, &bytes));
  deliver(output, {static_cast<const char*>(data), bytes}, input, program);
}

}  // namespace cubind_cli
