// Running compilers.
//
// cubind lives in other people's processes, so it starts a program with posix_spawn and never with fork. A
// fork runs every library's fork handlers, and OpenBLAS's deadlocks if another thread is multiplying NumPy
// matrices at that moment. That rules out reproc, and other process libraries that fork.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace cubind {

struct ProcessResult {
  /// 128 plus the signal, if one ended it. Unknown where the host program ignores SIGCHLD, or collects all
  /// its children itself.
  std::optional<int> exit_code;
  std::string output;      ///< Standard output and error together.
  bool made_file = false;  ///< Set by `run_to_make`.
};

enum class Messages : std::uint8_t { AsTheUserChose, Untranslated };

/// Runs a program to its end, with no shell and no input. Throws Unavailable if it cannot be started.
ProcessResult run_process(std::span<const std::string> arguments,
                          Messages messages = Messages::AsTheUserChose);

/// Runs a compiler or linker whose arguments tell it to write `file`. Such programs leave no file when they
/// fail, so `made_file` shows success even where the exit code is unknown.
ProcessResult run_to_make(const std::string& file, std::span<const std::string> arguments);

/// The full path of a program on PATH, or of `name` itself if that is a path to one.
std::optional<std::string> find_program(const std::string& name);

}  // namespace cubind
