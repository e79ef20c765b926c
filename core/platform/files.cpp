#include "platform/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

#include "platform/folders.h"

namespace cubind {
namespace {

constexpr std::string_view kDraftPrefix = ".cubind-";
constexpr std::string_view kDraftSuffix = ".tmp";

struct CloseFile {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void refuse(const char* verb, const std::string& path, int code) {
  fail(Status::FileError, "cannot ", verb, " '", path, "': ", std::generic_category().message(code));
}

/// Null on failure, with errno set.
File open_file(const std::string& path, int flags, mode_t mode = 0) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) return nullptr;
  File file(fdopen(descriptor, (flags & O_WRONLY) != 0 ? "wb" : "rb"));
  if (!file) close(descriptor);
  return file;
}

Bytes read_all(const File& file, const std::string& path, std::uint64_t most) {
  const auto check_size = [&](std::uint64_t size) {
    if (size > most)
      fail(Status::FileError, "cannot read '", path, "': it is over the limit of ", most >> 20, " MiB");
  };
  // A pipe or a device has no size until it has been read.
  struct stat status{};
  if (fstat(fileno(file.get()), &status) == 0) check_size(status.st_size);
  Bytes contents;
  std::array<std::byte, 16384> chunk{};
  for (;;) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) refuse("read", path, errno);
    check_size(contents.size() + count);
    contents.insert(contents.end(), chunk.begin(), chunk.begin() + count);
    if (count < chunk.size()) return contents;
  }
}

/// Where a write to `path` lands, which need not exist yet. A rename onto a link would replace the link.
std::string end_of_links(const std::string& path) {
  constexpr int kMostLinks = 40;
  std::filesystem::path place = path;
  for (int links = 0; links <= kMostLinks; ++links) {
    std::error_code no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(place, no_link);
    if (no_link) return place;
    place = place.parent_path() / target;
  }
  refuse("write", path, ELOOP);
}

/// Replaces the file at `place`. Errors call it `path`, which is the name that the user gave.
void replace_by_draft(const std::string& place, const std::string& path, ByteView contents, mode_t mode) {
  static std::atomic<std::uint64_t> serial{0};
  std::string draft;
  File file;
  // Another machine or container that shares the folder can have the same process id.
  while (!file) {
    // The draft's name does not hold the file's, which may already be as long as a name can be.
    draft = cat(parent_folder(place), "/", kDraftPrefix, getpid(), "-", serial++, kDraftSuffix);
    file = open_file(draft, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (!file && errno != EEXIST) refuse("write", path, errno);
  }
  const bool written =
      contents.empty() || std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size();
  if (std::fclose(file.release()) != 0 || !written || std::rename(draft.c_str(), place.c_str()) != 0) {
    const int code = errno;
    (void)std::remove(draft.c_str());
    refuse("write", path, code);
  }
}

}  // namespace

Bytes read_file(const std::string& path, std::uint64_t most) {
  const File file = open_file(path, O_RDONLY);
  if (!file) refuse("read", path, errno);
  return read_all(file, path, most);
}

Bytes read_private_file(const std::string& path) {
  // Opening a pipe would wait for a writer.
  const File file = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) refuse("read", path, errno);
  if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    fail(Status::FileError, "cannot read '", path, "': it is not a file that is yours alone to write to");
  return read_all(file, path, kMostFileBytes);
}

void write_file(const std::string& path, ByteView contents) {
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  // stat also fails for a link that the system forbids following, which `end_of_links` would follow.
  if (!exists && errno != ENOENT) refuse("write", path, errno);
  const std::string place = end_of_links(path);
  // A link in /proc can lead to a deleted file, which exists but has no name to rename a draft to.
  if (exists && (!S_ISREG(status.st_mode) || !is_regular_file(place)))
    fail(Status::FileError, "cannot write '", path, "': it is not a regular file");
  replace_by_draft(place, path, contents, DEFFILEMODE);
}

void write_private_file(const std::string& path, ByteView contents) {
  replace_by_draft(path, path, contents, S_IRUSR | S_IWUSR);
}

bool is_draft_name(std::string_view name) {
  if (!name.starts_with(kDraftPrefix) || !name.ends_with(kDraftSuffix)) return false;
  name.remove_prefix(kDraftPrefix.size());
  name.remove_suffix(kDraftSuffix.size());
  return trimmed(name, "0123456789") == "-" && !name.starts_with('-') && !name.ends_with('-');
}

TemporaryFolder::TemporaryFolder()
    : path_(environment_variable("TMPDIR").value_or("/tmp") + "/cubind-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) refuse("create", path_, errno);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace cubind
