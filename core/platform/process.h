#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace cubind {

struct ProcessResult {
  int exit_code = 0;   ///< 128 plus the signal, if one ended it.
  std::string output;  ///< Standard output and error together.
};

enum class Messages : std::uint8_t { AsTheUserChose, Untranslated };

/// Runs a program to its end, with no shell and no input. Throws Unavailable if it cannot be started.
ProcessResult run_process(std::span<const std::string> arguments,
                          Messages messages = Messages::AsTheUserChose);

/// The full path of a program on PATH, or of `name` itself if that is a path to one.
std::optional<std::string> find_program(const std::string& name);

}  // namespace cubind
