#include "platform/folders.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <memory>

#include "platform/files.h"

namespace cubind {
namespace {

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

void make_folders(const std::string& path) {
  if (file_status(path)) return;
  const std::string parent = parent_folder(path);
  if (parent != path) make_folders(parent);
  mkdir(path.c_str(), S_IRWXU);
}

}  // namespace

std::int64_t file_time_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::optional<FileStatus> file_status(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStatus{.is_folder = S_ISDIR(status.st_mode),
                    .is_regular = S_ISREG(status.st_mode),
                    .size = static_cast<std::uint64_t>(status.st_size),
                    .modified = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

bool is_regular_file(const std::string& path) { return file_status(path).value_or(FileStatus{}).is_regular; }
bool is_folder(const std::string& path) { return file_status(path).value_or(FileStatus{}).is_folder; }

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, CloseFolder> folder(opendir(path.c_str()));
  if (!folder) return names;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::string parent_folder(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

bool is_absolute(std::string_view path) { return path.starts_with('/'); }

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
}

std::string in_real_folder(const std::string& path) {
  return real_path(parent_folder(path)) + "/" + path.substr(path.rfind('/') + 1);
}

bool is_writable(const std::string& path) { return access(path.c_str(), W_OK) == 0; }

bool make_private_folder(const std::string& path) {
  make_folders(path);
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void touch_file(const std::string& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }
void remove_file(const std::string& path) { unlink(path.c_str()); }

std::optional<std::string> user_cache_folder() {
  if (auto folder = environment_variable("XDG_CACHE_HOME"); folder && is_absolute(*folder)) return folder;
  if (const auto home = environment_variable("HOME")) return *home + "/.cache";
  return std::nullopt;
}

std::vector<std::string> folders_in_variable(const char* name) {
  const std::string text = environment_variable(name).value_or("");
  std::vector<std::string> folders;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(':', start), text.size());
    if (end > start) folders.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return folders;
}

std::string file_holding(const void* address) {
  Dl_info info{};
  link_map* map = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) == 0) return "";
  // The loader has no name for the main program.
  return real_path(*map->l_name != '\0' ? map->l_name : "/proc/self/exe");
}

std::string own_file() {
  static const char anchor = 0;
  return file_holding(&anchor);
}

std::string program_file() {
  const auto* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  return path != nullptr ? path : "";
}

}  // namespace cubind
