#include <algorithm>

#include "compile/cache/cache.h"
#include "compile/cuda/nvcc.h"
#include "compile/host/host_cxx.h"
#include "compile/source/scan.h"
#include "compile/source/source_text.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "program/digest.h"

namespace cubind {
namespace {

using Paths = std::set<std::string>;

/// The length of the longest of `folders` that `file` lies under; 0 if there is none.
std::size_t nearness(const std::string& file, const Paths& folders) {
  std::size_t longest = 0;
  for (const std::string& folder : folders) {
    if (file.starts_with(folder + "/")) longest = std::max(longest, folder.size());
  }
  return longest;
}

class DependencyFinder {
 public:
  std::optional<Dependencies> find(std::span<const Unit> units, const Reads& reads) {
    if (!reads.is_complete || !sort_folders(units, reads.for_host)) return std::nullopt;
    Paths files = reads.files;
    for (const Unit& unit : units) {
      add_texts(unit);
      // A compiler does not list a header that #pragma once makes it skip as a copy of another.
      files.insert(unit.files.begin(), unit.files.end());
    }
    for (const std::string& file : files) add_file(file);
    for (const std::string& file : reads.supplied) add_possible_names(file);
    if (!is_predictable_) return std::nullopt;
    for (const std::string& folder : own_folders_) {
      for (const std::string& name : names_) add_place(folder, name);
    }
    return std::move(found_);
  }

 private:
  /// Returns false if the C++ compiler does not say where it looks.
  bool sort_folders(std::span<const Unit> units, bool for_host) {
    const Unit& first = units[0];
    own_folders_.insert(first.options.include_dirs.begin(), first.options.include_dirs.end());
    for (const Unit& unit : units) own_folders_.insert(parent_folder(unit.name));
    installed_folders_.insert(first.toolkit.include_dirs.begin(), first.toolkit.include_dirs.end());
    const auto add = [&](const std::optional<CxxFolders>& folders) {
      if (!folders) return false;
      own_folders_.insert(folders->chosen.begin(), folders->chosen.end());
      installed_folders_.insert(folders->installed.begin(), folders->installed.end());
      return true;
    };
    if (first.toolkit.is_nvcc && !add(nvcc_header_folders(first))) return false;
    if (for_host && !add(host_cxx_header_folders())) return false;
    std::erase_if(own_folders_,
                  [&](const auto& folder) { return installed_folders_.contains(real_path(folder)); });
    for (const std::string& folder : own_folders_) real_own_folders_.insert(real_path(folder));
    return true;
  }

  /// The user's text that is in no header file.
  void add_texts(const Unit& unit) {
    const std::string home = parent_folder(unit.name);
    if (!unit.source.path.empty()) found_.files.insert(in_real_folder(unit.source.path));
    add_text(unit.text, home);
    add_text(macro_directives(unit.options.flags), home);
    for (const std::string& flag : unit.options.flags) add_text(flag, home);
    for (const std::string& name : unit.options.pre_includes) add_text(cat("#include \"", name, "\""), ".");
    for (const auto& [name, text] : unit.source.headers) add_text(text, parent_folder(name));
  }

  void add_text(std::string_view text, const std::string& folder) {
    const Scan scan = scan_text(text);
    is_predictable_ = is_predictable_ && scan.is_predictable;
    if (scan.has_computed_include) own_folders_.insert(folder);
    for (const Inclusion& inclusion : scan.inclusions) {
      names_.insert(inclusion.name);
      if (inclusion.quoted) add_place(folder, inclusion.name);
      for (const std::string& installed : installed_folders_) add_place(installed, inclusion.name);
    }
  }

  void add_file(const std::string& listed) {
    const std::string file = in_real_folder(listed);
    const Bytes raw = read_header(file);
    // An environment may lie in the user's project, or a project under /usr/include, so the nearer one wins.
    const std::size_t depth = nearness(file, installed_folders_);
    if (depth == 0 || depth < nearness(file, real_own_folders_)) {
      add_possible_names(listed);
      if (found_.files.insert(file).second) add_text(decode_text(as_text(raw), file), parent_folder(file));
      return;
    }
    found_.installed.insert(file);
    for (const std::string& folder : installed_folders_) {
      if (file.starts_with(folder + "/")) names_.insert(file.substr(folder.size() + 1));
    }
    for (const Inclusion& inclusion : scan_text(as_text(raw)).inclusions) names_.insert(inclusion.name);
  }

  /// The list does not say by which name a file was included, but that name is one of its path's endings.
  void add_possible_names(const std::string& path) {
    if (!path.starts_with('/')) names_.insert(path);
    for (std::size_t at = path.find('/'); at != std::string::npos; at = path.find('/', at + 1))
      names_.insert(path.substr(at + 1));
  }

  void add_place(const std::string& folder, const std::string& name) {
    std::filesystem::path place = std::filesystem::path(folder) / name;
    // One missing folder stands for all the names under it.
    while (place.parent_path().has_relative_path() && !is_folder(place.parent_path().string()))
      place = place.parent_path();
    found_.places.insert(place.string());
  }

  Dependencies found_;
  Paths own_folders_;  ///< As the user spelled them, so that a relative one follows the working folder.
  Paths real_own_folders_;
  Paths installed_folders_;
  Paths names_;  ///< Every name by which a header may have been asked for.
  bool is_predictable_ = true;
};

}  // namespace

std::optional<std::string> key_of(std::span<const Unit> units, const std::string& purpose) {
  const Unit& first = units[0];
  if (!first.options.are_known) return std::nullopt;
  Digest key;
  for (const Unit& unit : units) {
    // With the digest of its headers, each version of a header keeps an entry of its own.
    key.add(std::array{unit.text, unit.name, unit.files_digest});
    if (!unit.source.path.empty()) key.add(in_real_folder(unit.source.path));
  }
  const Source& source = first.source;
  for (const auto* list :
       {&source.options, &source.defines, &source.include_dirs, &source.names, &source.types})
    key.add(*list);
  for (const auto& [name, text] : source.headers) key.add(std::array{name, text});
  key.add(std::array{purpose, stamp_of(own_file()), stamp_of(first.toolkit.compiler)});
  // Installing a package adds or replaces files, and so changes the time of their folder.
  for (const std::string& folder : first.toolkit.include_dirs) key.add(stamp_of(folder));
  if (units.size() > 1) {
    // nvJitLink is a package of its own.
    for (const std::string& folder : library_folders_of(first.toolkit)) key.add(stamp_of(folder));
  }
  if (first.options.records_paths()) key.add(real_path("."));
  if (first.toolkit.is_nvcc) key.add(nvcc_settings(first.options));
  return key.hex();
}

std::optional<Dependencies> dependencies_of(std::span<const Unit> units, const Reads& reads) try {
  return DependencyFinder().find(units, reads);
} catch (const Error&) {
  // A header was removed since the compile, or is too large to read.
  return std::nullopt;
}

}  // namespace cubind
