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

namespace fs = std::filesystem;

constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20;
constexpr std::string_view kSuffix = ".program";

/// Small entries are charged more than their size, to bound their number and so the time that trimming takes.
constexpr std::uint64_t kMostEntries = 2048;

// An entry is a list of dependencies, an empty field, the digest of their state, and the saved program.
// Each field ends with a NUL, and one in the list is one of these marks and a path.
constexpr char kFile = 'f';
constexpr char kInstalled = 'i';
constexpr char kPlace = 'p';

bool is_entry_name(std::string_view name) {
  constexpr std::size_t kKeyLength = 2 * sizeof(Checksum);
  return name.find_first_not_of("0123456789abcdef") == kKeyLength && name.substr(kKeyLength) == kSuffix;
}

void add_state(Digest& digest, char mark, const std::string& path) {
  digest.add(cat(mark, path));
  if (mark == kFile) return digest.add(as_text(read_header(path)));
  if (mark == kInstalled) return digest.add(stamp_of(path));
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  digest.add(fs::exists(status) ? cat(static_cast<int>(status.type()), real_path(path)) : "");
}

bool was_written_since(const std::string& path, fs::file_time_type started) {
  std::error_code ignored;
  const fs::file_time_type time = fs::last_write_time(path, ignored);
  // A time in the future comes from another machine's clock, and is no edit.
  return time >= started && time <= fs::file_time_type::clock::now() && !is_folder(path);
}

/// All that precedes the program in an entry. Nothing if a dependency was changed after `started`.
std::optional<std::string> head_of(const Dependencies& dependencies, fs::file_time_type started) {
  std::string head;
  Digest state;
  for (const auto& [mark, paths] :
       {std::pair(kFile, &dependencies.files), std::pair(kInstalled, &dependencies.installed),
        std::pair(kPlace, &dependencies.places)}) {
    for (const std::string& path : *paths) {
      head += cat(mark, path, '\0');
      add_state(state, mark, path);
      if (was_written_since(path, started)) return std::nullopt;
    }
  }
  return cat(head, '\0', state.hex(), '\0');
}

/// The program in an entry; null if a dependency has changed, or their list is damaged.
std::shared_ptr<const Program> current_program(ByteView entry) {
  const auto take_field = [&] {
    const std::string_view field = as_text(entry).substr(0, as_text(entry).find('\0'));
    entry = entry.subspan(std::min(field.size() + 1, entry.size()));
    return field;
  };
  Digest state;
  std::vector<std::string> files;
  for (std::string_view field = take_field(); !field.empty(); field = take_field()) {
    add_state(state, field[0], std::string(field.substr(1)));
    if (field[0] == kFile) files.emplace_back(field.substr(1));
  }
  if (take_field() != state.hex()) return nullptr;
  auto program = std::make_shared<Program>(*deserialize(entry));
  program->files = std::move(files);
  return program;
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
    std::shared_ptr<const Program> program = current_program(read_private_file(path));
    // An entry's time is that of its last use. A read-only cache still serves.
    std::error_code ignored;
    if (program) fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return program;
  } catch (const Error&) {
    return nullptr;
  }
}

void Cache::store(const std::string& key, const Program& program, const Dependencies& dependencies,
                  fs::file_time_type started) const {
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
    fs::file_time_type used;
    std::uint64_t size;
    std::string path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (const std::string& name : list_folder(folder_)) {
    if (!is_entry_name(name) && !is_draft_name(name)) continue;
    const std::string path = cat(folder_, "/", name);
    const std::uint64_t size =
        std::max<std::uint64_t>(fs::file_size(path, error), most_bytes_ / kMostEntries);
    // Another process may have removed it meanwhile.
    if (!error) entries.push_back({fs::last_write_time(path, error), size, path});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (total > most_bytes_) fs::remove(entry.path, error);
  }
}

}  // namespace cubind
