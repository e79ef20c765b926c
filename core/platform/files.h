#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace cubind {

constexpr std::uint64_t kMostFileBytes = std::uint64_t{2} << 30;

// Paths are UTF-8. Failures throw FileError, naming the path and the cause.

Bytes read_file(const std::string& path, std::uint64_t most = kMostFileBytes);

/// Refuses all but a regular file of this user's that nobody else can write to. A link is refused too.
Bytes read_private_file(const std::string& path);

/// Writes a draft beside the file and renames it, so that a reader sees the old contents or the new, never a
/// part. Links are followed, and what is not a regular file is refused.
void write_file(const std::string& path, ByteView contents);

/// The same for a file that only this user can read and write. It replaces whatever is at `path`, a link too.
void write_private_file(const std::string& path, ByteView contents);

/// Whether it is a name that drafts have. A process that is killed leaves its draft behind.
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
