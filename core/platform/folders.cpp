#include "platform/folders.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "platform/files.h"

namespace cubind {

namespace fs = std::filesystem;

bool is_regular_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error))
    names.push_back(entry->path().filename().string());
  std::ranges::sort(names);
  return names;
}

std::string parent_folder(const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? path : real.string();
}

std::string in_real_folder(const std::string& path) {
  return (real_path(parent_folder(path)) / fs::path(path).filename()).string();
}

std::string stamp_of(const std::string& path) {
  std::error_code ignored;
  return cat(path, " ", fs::file_size(path, ignored), " ",
             fs::last_write_time(path, ignored).time_since_epoch().count());
}

bool is_writable(const std::string& path) { return access(path.c_str(), W_OK) == 0; }

bool make_private_folder(const std::string& path) {
  // fs::create_directories takes no mode, and would leave the folder open to others for a moment.
  if (!is_folder(path) && parent_folder(path) != path) {
    make_private_folder(parent_folder(path));
    mkdir(path.c_str(), S_IRWXU);
  }
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> user_cache_folder() {
  if (auto folder = environment_variable("XDG_CACHE_HOME"); folder && fs::path(*folder).is_absolute())
    return folder;
  if (const auto home = environment_variable("HOME")) return *home + "/.cache";
  return std::nullopt;
}

std::vector<std::string> folders_in_variable(const char* name) {
  return split_at_any(environment_variable(name).value_or(""), ":");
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
