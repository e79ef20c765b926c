#include <iostream>

#include "api.h"
#include "command_line.h"

int main(int count, char** arguments) {
  try {
    const int status = cubind_cli::run(count, arguments);
    if (!std::cout.flush()) throw cubind_cli::Failure("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "cubind: error: " << error.what() << '\n';
    return cubind_cli::kFailed;
  }
}
