#include "compile/cache.h"

#include <algorithm>

#include "compile/digest.h"
#include "compile/program_format.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "reflect/contents.h"

namespace cubind {
namespace {

constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20;
constexpr std::string_view kSuffix = ".program";

/// Small entries are charged more than their size, to bound their number and so the time that trimming takes.
constexpr std::uint64_t kMostEntries = 2048;

constexpr std::string_view kListSuffix = "-files";

/// `list` has a path on each line. A damaged one gives a key that nothing is stored under.
std::string key_with_files(const std::string& key, std::string_view list) {
  Digest digest;
  digest.add(key);
  digest.add(list);
  for (std::size_t start = 0, end = 0; (end = list.find('\n', start)) != std::string_view::npos;
       start = end + 1) {
    digest.add(stamp_of(std::string(list.substr(start, end - start))));
  }
  return digest.hex();
}

}  // namespace

std::string Cache::folder_from_environment() {
  std::optional<std::string> root = environment_variable("CUBIND_CACHE_DIR");
  if (root == "off")
    fail(Status::Unavailable, "CUBIND_CACHE_DIR is 'off'. Unset it to keep what is compiled.");
  if (!root) {
    root = user_cache_folder();
    if (!root) fail(Status::Unavailable, "HOME is not set. Set CUBIND_CACHE_DIR to a folder of your own.");
    *root += "/cubind";
  }
  // Entries are code that will run, so nobody else may be able to write them.
  std::string folder = *root + "/programs";
  if (!make_private_folder(folder)) {
    fail(Status::Unavailable, "'", folder,
         is_folder(folder) ? "' is not yours alone to write to" : "' cannot be made",
         ". Set CUBIND_CACHE_DIR to a folder of your own.");
  }
  return folder;
}

std::optional<Cache> Cache::from_environment() {
  try {
    return Cache(folder_from_environment(), kMostBytes);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string Cache::path_of(const std::string& key) const { return cat(folder_, "/", key, kSuffix); }

std::shared_ptr<const Program> Cache::find(const std::string& key) const {
  const std::string path = path_of(key);
  if (!is_regular_file(path)) return nullptr;
  try {
    std::shared_ptr<const Program> program = deserialize(read_file(path));
    touch_file(path);
    return program;
  } catch (const Error&) {
    return nullptr;
  }
}

void Cache::store(const std::string& key, const Program& program) const {
  try {
    const Bytes bytes = serialize(program);
    if (bytes.size() > most_bytes_ / 2) return;
    write_file(path_of(key), bytes);
  } catch (const Error&) {
    return;
  }
  trim();
}

std::shared_ptr<const Program> Cache::find_depending(const std::string& key) const {
  const std::string path = cat(path_of(key), kListSuffix);
  if (!is_regular_file(path)) return nullptr;
  try {
    touch_file(path);
    return find(key_with_files(key, as_text(read_file(path))));
  } catch (const Error&) {
    return nullptr;
  }
}

void Cache::store_depending(const std::string& key, const std::set<std::string>& files,
                            const Program& program) const {
  std::string list;
  for (const std::string& file : files) list += cat(file, "\n");
  try {
    write_file(cat(path_of(key), kListSuffix), as_bytes(list));
  } catch (const Error&) {
    return;
  }
  store(key_with_files(key, list), program);
}

void Cache::trim() const {
  struct Entry {
    std::int64_t used;
    std::uint64_t size;
    std::string path;
  };
  std::vector<Entry> entries;
  for (const std::string& name : list_folder(folder_)) {
    // This takes in the drafts that a killed process leaves.
    if (name.find(kSuffix) == std::string::npos) continue;
    const std::string path = cat(folder_, "/", name);
    if (const auto status = file_status(path)) {
      entries.push_back({status->modified, std::max(status->size, most_bytes_ / kMostEntries), path});
    }
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (total > most_bytes_) remove_file(entry.path);
  }
}

}  // namespace cubind
