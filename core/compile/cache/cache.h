// The compile cache. docs/internals/cache.md gives the reasons and the limits.
//
// An entry must never be used once a compile would give another result, but which headers a source reads is
// known only after compiling it. So an entry is found by a key of what is known beforehand: the text, the
// settings, the target and the compiler. It then holds its dependencies, which come from the compiler's own
// list of the files that it read, and it is a hit only while they are all as they were. Where the compiler
// gives no list, or the result depends on more than files, nothing is stored.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "compile/source/unit.h"
#include "program/program.h"

namespace cubind {

/// `purpose` tells apart the programs that are made from the same units. Nothing if a flag may name a file.
std::optional<std::string> key_of(std::span<const Unit> units, const std::string& purpose);

struct Dependencies {
  std::set<std::string> files;      ///< The user's sources and headers, which count by their contents.
  std::set<std::string> installed;  ///< The toolkit's and the system's headers, by size and time.
  /// Paths at which a header was, or may have been, looked for. What counts is whether one leads anywhere,
  /// and where. That catches a new header that shadows another or turns a __has_include true.
  std::set<std::string> places;
};

/// Nothing if they cannot all be known.
std::optional<Dependencies> dependencies_of(std::span<const Unit> units, const Reads& reads);

/// Programs on disk, a file each, shared safely by any number of processes. Every failure is a miss.
class Cache {
 public:
  /// Nothing if the cache is turned off, or its folder is not this user's alone.
  static std::optional<Cache> from_environment();
  /// The folder of that cache, made if need be. Where there is none it throws Unavailable, with the reason.
  static std::string folder_from_environment();

  Cache(std::string folder, std::uint64_t most_bytes) : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  /// Null for a miss, as when a dependency has changed, or someone else could have written the entry.
  [[nodiscard]] std::shared_ptr<const Program> find(const std::string& key) const;
  /// Stores nothing if a dependency was changed after the compile `started`, since the compiler may have read
  /// either state. Removes the entries used longest ago, if the cache has grown too large.
  void store(const std::string& key, const Program& program, const Dependencies& dependencies = {},
             std::filesystem::file_time_type started = {}) const;

 private:
  [[nodiscard]] std::string path_of(const std::string& key) const;
  void trim() const;

  std::string folder_;
  std::uint64_t most_bytes_;
};

}  // namespace cubind
