#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "compile/program.h"

namespace cubind {

/// Programs on disk, a file each, shared safely by any number of processes. Every failure is a miss.
class Cache {
 public:
  /// Nothing if the cache is turned off, or its folder is not this user's alone.
  static std::optional<Cache> from_environment();
  /// The folder of that cache, made if need be. Where there is none it throws Unavailable, with the reason.
  static std::string folder_from_environment();

  Cache(std::string folder, std::uint64_t most_bytes) : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  /// Null for a miss.
  [[nodiscard]] std::shared_ptr<const Program> find(const std::string& key) const;
  /// Removes the entries that were used longest ago, if the cache has grown too large.
  void store(const std::string& key, const Program& program) const;

  /// An entry may depend on files that only its compile revealed. Their list is kept under the key that was
  /// known beforehand, and the entry under one that covers their state too.
  [[nodiscard]] std::shared_ptr<const Program> find_depending(const std::string& key) const;
  void store_depending(const std::string& key, const std::set<std::string>& files,
                       const Program& program) const;

 private:
  [[nodiscard]] std::string path_of(const std::string& key) const;
  void trim() const;

  std::string folder_;
  std::uint64_t most_bytes_;
};

}  // namespace cubind
