#include "compile/cache/cache.h"

#include <algorithm>

#include "compile/source/source_text.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "program/digest.h"
#include "program/program_format.h"
#include "reflect/contents.h"

namespace cubind {
namespace {

constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20;
constexpr std::string_view kSuffix = ".program";

/// Small entries are charged more than their size, to bound their number and so the time that trimming takes.
constexpr std::uint64_t kMostEntries = 2048;

// An entry is a list of dependencies, an empty field, the digest of their state, and the saved program.
// Each field ends with a NUL, and one in the list is one of these marks and a path.
constexpr char kByContents = 'c';
constexpr char kByStamp = 's';

bool is_entry_name(std::string_view name) {
  constexpr std::size_t kKeyLength = 2 * sizeof(Checksum);
  return name.find_first_not_of("0123456789abcdef") == kKeyLength && name.substr(kKeyLength) == kSuffix;
}

void add_state(Digest& digest, char mark, const std::string& path) {
  digest.add(cat(mark, path));
  if (mark == kByStamp) return digest.add(stamp_of(path));
  const auto status = file_status(path);
  digest.add(!status ? "absent" : status->is_regular ? "file" : status->is_folder ? "folder" : "other");
  if (status && status->is_regular) digest.add(as_text(read_file(path, kMostSourceBytes)));
}

/// All that precedes the program. Nothing if a dependency was changed after `started`.
std::optional<std::string> head_of(const Dependencies& dependencies, std::int64_t started) {
  std::string head;
  Digest state;
  for (const char mark : {kByContents, kByStamp}) {
    for (const std::string& path : mark == kByStamp ? dependencies.by_stamp : dependencies.by_contents) {
      head += cat(mark, path, '\0');
      add_state(state, mark, path);
      const auto status = file_status(path);
      if (!status || (status->is_folder && mark == kByContents)) continue;
      // A time in the future is another machine's clock, and no edit.
      if (status->modified >= started && status->modified <= file_time_now()) return std::nullopt;
    }
  }
  return cat(head, '\0', state.hex(), '\0');
}

/// The program in an entry; empty if a dependency has changed, or their list is damaged.
ByteView current_program(ByteView entry) {
  const auto take_field = [&] {
    const std::string_view field = as_text(entry).substr(0, as_text(entry).find('\0'));
    entry = entry.subspan(std::min(field.size() + 1, entry.size()));
    return field;
  };
  Digest state;
  for (std::string_view field = take_field(); !field.empty(); field = take_field())
    add_state(state, field[0], std::string(field.substr(1)));
  return take_field() == state.hex() ? entry : ByteView();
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
    const Bytes entry = read_private_file(path);
    const ByteView saved = current_program(entry);
    if (saved.empty()) return nullptr;
    std::shared_ptr<const Program> program = deserialize(saved);
    touch_file(path);
    return program;
  } catch (const Error&) {
    return nullptr;
  }
}

void Cache::store(const std::string& key, const Program& program, const Dependencies& dependencies,
                  std::int64_t started) const {
  try {
    const std::optional<std::string> head = head_of(dependencies, started);
    if (!head) return;
    Bytes bytes = serialize(program);
    bytes.insert(bytes.begin(), as_bytes(*head).begin(), as_bytes(*head).end());
    if (bytes.size() > most_bytes_ / 2) return;
    write_private_file(path_of(key), bytes);
  } catch (const Error&) {
    return;
  }
  trim();
}

void Cache::trim() const {
  struct Entry {
    std::int64_t used;
    std::uint64_t size;
    std::string path;
  };
  std::vector<Entry> entries;
  for (const std::string& name : list_folder(folder_)) {
    if (!is_entry_name(name) && !is_draft_name(name)) continue;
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
