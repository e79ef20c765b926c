#include "platform/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <vector>

#include "base/error.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/lifecycle.h"

namespace cubind {
namespace {

bool is_program(const std::string& path) { return is_regular_file(path) && access(path.c_str(), X_OK) == 0; }

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> chunk{};
  for (;;) {
    const ssize_t count = read(descriptor, chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return text;
    if (count > 0) text.append(chunk.data(), static_cast<std::size_t>(count));
  }
}

}  // namespace

ProcessResult run_process(std::span<const std::string> arguments, Messages messages) {
  const ExitBlocker blocker;
  const auto refuse = [&](int code) {
    fail(Status::Unavailable, "cannot run ", arguments[0], ": ", std::generic_category().message(code));
  };
  std::vector<char*> argv;
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  std::vector<char*> variables;
  if (messages == Messages::Untranslated) variables.push_back(const_cast<char*>("LC_ALL=C"));
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    const bool is_replaced =
        messages == Messages::Untranslated && std::string_view(*variable).starts_with("LC_ALL=");
    if (!is_replaced) variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) refuse(errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // A child inherits an ignored SIGCHLD, and nvcc could then not wait for its own steps.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGCHLD);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int started = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  ProcessResult result;
  if (started == 0) result.output = read_to_end(ends[0]);
  close(ends[0]);
  if (started != 0) refuse(started);

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return result;
  }
  result.exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}

ProcessResult run_to_make(const std::string& file, std::span<const std::string> arguments) {
  std::error_code ignored;
  std::filesystem::remove(file, ignored);
  ProcessResult result = run_process(arguments);
  result.made_file = result.exit_code.value_or(0) == 0 && is_regular_file(file);
  return result;
}

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? std::optional(name) : std::nullopt;
  for (const std::string& folder :
       split_at_any(environment_variable("PATH").value_or("/usr/bin:/bin"), ":")) {
    if (std::string path = cat(folder, "/", name); is_program(path)) return path;
  }
  return std::nullopt;
}

}  // namespace cubind
