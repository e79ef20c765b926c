#include "platform/files.h"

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

struct CloseFile {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};

[[noreturn]] void refuse(const char* verb, const std::string& path, int code) {
  fail(Status::FileError, "cannot ", verb, " '", path, "': ", std::generic_category().message(code));
}

}  // namespace

Bytes read_file(const std::string& path, std::uint64_t most) {
  const auto check_size = [&](std::uint64_t size) {
    if (size > most)
      fail(Status::FileError, "cannot read '", path, "': it is over the limit of ", most >> 20, " MiB");
  };
  // A pipe or a device has no size until it has been read.
  check_size(file_status(path).value_or(FileStatus{}).size);
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse("read", path, errno);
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

void write_file(const std::string& path, ByteView contents) {
  static std::atomic<std::uint64_t> serial{0};
  std::string draft;
  std::FILE* file = nullptr;
  // Another machine or container that shares the folder can have the same process id.
  while (file == nullptr) {
    draft = cat(path, ".", getpid(), "-", serial++, ".tmp");
    file = std::fopen(draft.c_str(), "wbxe");
    if (file == nullptr && errno != EEXIST) refuse("write", path, errno);
  }
  const bool written =
      contents.empty() || std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  if (std::fclose(file) != 0 || !written || std::rename(draft.c_str(), path.c_str()) != 0) {
    const int code = errno;
    (void)std::remove(draft.c_str());
    refuse("write", path, code);
  }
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
