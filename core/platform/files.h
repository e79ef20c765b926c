// Reading and writing whole files. Paths are UTF-8. A failure throws FileError with the path and the cause.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace cubind {

constexpr std::uint64_t kMostFileBytes = std::uint64_t{2} << 30;

Bytes read_file(const std::string& path, std::uint64_t most = kMostFileBytes);

/// Reads only a regular file that this user owns and nobody else can write to. A link is refused.
Bytes read_private_file(const std::string& path);

/// Writes a draft beside the file and renames it, so that a reader sees the old contents or the new, never a
/// part. Links are followed, and what is not a regular file is refused.
void write_file(const std::string& path, ByteView contents);

/// As `write_file`, for a file that only this user can read and write. A link at `path` is replaced.
void write_private_file(const std::string& path, ByteView contents);

/// Whether `write_file` gives its drafts such a name. A process that is killed leaves its draft behind.
bool is_draft_name(std::string_view name);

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
