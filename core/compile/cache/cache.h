#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "program/program.h"

namespace cubind {

/// The paths that an entry depends on though its key does not cover them, since only its compile revealed
/// them. A path need not exist.
struct Dependencies {
  std::set<std::string> by_contents;
  std::set<std::string> by_stamp;
};

/// Programs on disk, a file each, shared safely by any number of processes. Every failure is a miss.
/// A key is a Digest's `hex()`.
class Cache {
 public:
  /// Nothing if the cache is turned off, or its folder is not this user's alone.
  static std::optional<Cache> from_environment();
  /// The folder of that cache, made if need be. Where there is none it throws Unavailable, with the reason.
  static std::string folder_from_environment();

  Cache(std::string folder, std::uint64_t most_bytes) : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  /// Null for a miss, as when a dependency has changed, or someone else could have written the entry.
  [[nodiscard]] std::shared_ptr<const Program> find(const std::string& key) const;
  /// Stores nothing if a dependency was changed after `started`, a time as in FileStatus, since the compiler
  /// may have read either state. Removes the entries used longest ago, if the cache has grown too large.
  void store(const std::string& key, const Program& program, const Dependencies& dependencies = {},
             std::int64_t started = 0) const;

 private:
  [[nodiscard]] std::string path_of(const std::string& key) const;
  void trim() const;

  std::string folder_;
  std::uint64_t most_bytes_;
};

}  // namespace cubind
