#pragma once

namespace cubind_cli {

constexpr int kFailed = 1;
constexpr int kMisused = 2;

/// Does what the command line says, and gives the exit status. Throws if the command itself fails.
int run(int count, char** arguments);

}  // namespace cubind_cli
