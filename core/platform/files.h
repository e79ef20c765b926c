#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace cubind {

constexpr std::uint64_t kMostFileBytes = std::uint64_t{2} << 30;

// Paths are UTF-8. Failures throw FileError, naming the path and the cause.

Bytes read_file(const std::string& path, std::uint64_t most = kMostFileBytes);

/// Writes beside `path` and renames, so that a reader sees the old contents or the new, never a part.
void write_file(const std::string& path, ByteView contents);

/// A new folder, private to this user, that is removed with its contents on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Nothing if the variable is unset or empty.
std::optional<std::string> environment_variable(const char* name);

}  // namespace cubind
