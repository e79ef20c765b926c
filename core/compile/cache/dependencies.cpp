#include "compile/cache/dependencies.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <map>

#include "compile/cuda/nvcc.h"
#include "compile/host/host_cxx.h"
#include "compile/source/bridges.h"
#include "compile/source/scan.h"
#include "compile/source/source_text.h"
#include "platform/files.h"
#include "platform/folders.h"

namespace cubind {
namespace {

using Folders = std::vector<std::string>;

/// The length of the longest of `folders` that `file` lies under; 0 if there is none.
std::size_t nearness(const std::string& file, const Folders& folders) {
  std::size_t longest = 0;
  for (const std::string& folder : folders) {
    if (file.starts_with(folder + "/")) longest = std::max(longest, folder.size());
  }
  return longest;
}

Folders real_paths(Folders folders) {
  std::ranges::transform(folders, folders.begin(), real_path);
  return folders;
}

/// Follows includes through headers that are not the user's, and notes where they could lead.
class Tracer {
 public:
  Tracer(std::span<const Unit> units, Dependencies& out)
      : out_(out), users_(units[0].user_folders), toolkits_(units[0].toolkit_folders) {
    for (const Unit& unit : units) {
      homes_.push_back(parent_folder(unit.name));
      hashed_.insert(unit.files.begin(), unit.files.end());
      if (!unit.source.path.empty()) hashed_.insert(in_real_folder(unit.source.path));
      asked_.insert(unit.included_names.begin(), unit.included_names.end());
      user_macros_.insert(unit.macros.begin(), unit.macros.end());
      // NVRTC is then given the source's folder as an include folder.
      if (unit.has_encoded_files) others_.push_back(homes_.back());
    }
  }

  /// NVRTC does not tell what it read, so every header that it could have read is scanned.
  bool trace_nvrtc(const Toolkit& toolkit) {
    if (asked_.empty()) return true;
    bridges_ = bridges_for(toolkit);
    scans_candidates_ = true;
    for (const std::string& name : asked_) look_outside_users(name);
    return drain() && !user_may_name_header();
  }

  /// `searched` is where the compiler looks besides the user's folders.
  bool trace_cxx(const CxxReads& reads, const Folders& searched) {
    const Folders chosen = real_paths(cxx_folders_in_variables());
    const Folders toolkits = real_paths(toolkits_);
    installed_ = toolkits;
    for (const std::string& folder : searched) {
      const std::string real = real_path(folder);
      if (std::ranges::count(toolkits, real) != 0) continue;
      const bool is_chosen = !is_absolute(folder) || std::ranges::count(chosen, real) != 0;
      (is_chosen ? others_ : installed_).push_back(folder);
    }
    const Folders installed = real_paths(installed_);
    const Folders users = real_paths(users_);
    const Folders others = real_paths(others_);
    for (const std::string& name : asked_) look_outside_users(name);
    for (const std::string& name : reads.builtins) look(name);
    for (const std::string& file : reads.files) {
      const std::string real = in_real_folder(file);
      if (hashed_.contains(real)) continue;
      const std::size_t theirs = nearness(real, installed);
      const std::size_t own = nearness(real, users);
      const bool is_installed = theirs != 0 && theirs >= std::max(own, nearness(real, others));
      (own > theirs ? out_.by_contents : out_.by_stamp).insert(file);
      queue(file, is_installed);
      // A macro may have named it.
      for (const Folders* folders : {&installed, &users, &others}) {
        for (const std::string& folder : *folders) {
          if (real.starts_with(folder + "/")) look(real.substr(folder.size() + 1));
        }
      }
    }
    return drain();
  }

 private:
  struct Header {
    std::string path;
    bool is_installed = false;
  };

  void queue(const std::string& path, bool is_installed) {
    // Resolved, or headers that include each other through ".." would give ever longer paths.
    if (queued_.insert(in_real_folder(path)).second) pending_.push_back({path, is_installed});
  }

  bool drain() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const Header& header = pending_.front();
      const Bytes raw = read_file(header.path, kMostSourceBytes);
      const Scan scan = scan_text(as_text(raw), ScanFor::Includes);
      // Thrust names its own headers by macros.
      if (!scan.predictable && !header.is_installed) return false;
      if (scans_candidates_) note_macros(scan, header);
      for (const Inclusion& inclusion : scan.inclusions) {
        inclusion.quoted ? look_beside(header, inclusion.name) : look(inclusion.name);
      }
    }
    return true;
  }

  void note_macros(const Scan& scan, const Header& header) {
    header_words_.insert(header_words_.end(), scan.header_words.begin(), scan.header_words.end());
    for (const auto& [name, words] : scan.macros) {
      if (!header.is_installed) user_macros_.insert(name);
      std::ranges::copy(words, std::back_inserter(macros_[name]));
    }
  }

  /// Whether a macro of the user's may go into the name in an installed header's #include.
  [[nodiscard]] bool user_may_name_header() const {
    std::set<std::string> seen;
    for (std::deque<std::string> words(header_words_.begin(), header_words_.end()); !words.empty();
         words.pop_front()) {
      if (user_macros_.contains(words.front())) return true;
      const auto macro = macros_.find(words.front());
      if (macro != macros_.end() && seen.insert(macro->first).second)
        words.insert(words.end(), macro->second.begin(), macro->second.end());
    }
    return false;
  }

  void look_beside(const Header& header, const std::string& name) {
    const std::string folder = parent_folder(header.path);
    if (header.is_installed) {
      if (watch_installed(folder, name)) return;
    } else {
      watch(folder, name);
    }
    for (const std::string& home : homes_) watch(home, name);
    look(name);
  }

  void look(const std::string& name) {
    if (!sought_.insert(name).second) return;
    for (const std::string& folder : users_) watch(folder, name);
    look_outside_users(name);
  }

  void look_outside_users(const std::string& name) {
    if (is_absolute(name)) return watch("", name);
    for (const std::string& folder : others_) watch(folder, name);
    for (const std::string& folder : scans_candidates_ ? toolkits_ : installed_)
      watch_installed(folder, name);
    look_in_bridge(name);
  }

  void look_in_bridge(const std::string& name) {
    const auto bridge = bridges_.find(name);
    if (bridge == bridges_.end() || !queued_.insert("<" + name).second) return;
    for (const Inclusion& inclusion : scan_text(bridge->second, ScanFor::Includes).inclusions) {
      // In quotes is another bridge, which lies beside it.
      inclusion.quoted ? look_in_bridge(inclusion.name) : look(inclusion.name);
    }
  }

  /// Files come and go in a folder of the user's, so only this name counts.
  void watch(const std::string& folder, const std::string& name) {
    std::string path = cat(folder, "/", name);
    if (is_regular_file(path)) {
      if (hashed_.contains(in_real_folder(path))) return;
      if (scans_candidates_) queue(path, false);
      const bool is_users = scans_candidates_ || std::ranges::count(users_, folder) != 0;
      (is_users ? out_.by_contents : out_.by_stamp).insert(path);
      return;
    }
    // One missing folder stands for all the names under it.
    while (!is_known_folder(parent_folder(path))) path = parent_folder(path);
    out_.by_contents.insert(path);
  }

  /// An installed folder seldom changes, so its time stands for all the names in it. True if the file exists.
  bool watch_installed(const std::string& folder, const std::string& name) {
    const std::string path = cat(folder, "/", name);
    std::string place = parent_folder(path);
    const bool exists = is_known_folder(place) && is_regular_file(path);
    if (scans_candidates_) {
      if (exists) queue(path, true);
      return exists;
    }
    while (place.size() > folder.size() && !is_known_folder(place)) place = parent_folder(place);
    out_.by_stamp.insert(place);
    return exists;
  }

  /// True for the working folder even if it is gone, so that a walk upwards ends.
  bool is_known_folder(const std::string& path) {
    const auto [known, is_new] = is_folder_.try_emplace(path);
    if (is_new) known->second = path == "." || is_folder(path);
    return known->second;
  }

  Dependencies& out_;
  Folders users_;
  Folders toolkits_;
  Folders homes_;      ///< Those of the sources, which are searched for "...".
  Folders others_;     ///< The user chose these too, but no fingerprint covers them.
  Folders installed_;  ///< The C++ compiler's own, and the toolkits.
  std::map<std::string, std::string> bridges_;
  bool scans_candidates_ = false;
  std::set<std::string> hashed_;
  std::set<std::string> asked_;
  std::set<std::string> user_macros_;
  std::map<std::string, std::vector<std::string>> macros_;
  std::vector<std::string> header_words_;
  std::set<std::string> sought_;
  std::set<std::string> queued_;
  std::deque<Header> pending_;
  std::map<std::string, bool> is_folder_;
};

}  // namespace

std::optional<Dependencies> dependencies_of(std::span<const Unit> units, const CxxReads& reads) {
  const Toolkit& toolkit = units[0].toolkit;
  Dependencies dependencies;
  if (!toolkit.is_nvcc && !Tracer(units, dependencies).trace_nvrtc(toolkit)) return std::nullopt;
  if (!toolkit.is_nvcc && !reads.for_host) return dependencies;

  Folders searched;
  const auto add = [&](const std::optional<Folders>& folders) {
    if (folders) searched.insert(searched.end(), folders->begin(), folders->end());
    return folders.has_value();
  };
  if (!reads.complete || (toolkit.is_nvcc && !add(nvcc_header_folders(units[0]))) ||
      (reads.for_host && !add(host_cxx_header_folders())) ||
      !Tracer(units, dependencies).trace_cxx(reads, searched)) {
    return std::nullopt;
  }
  return dependencies;
}

}  // namespace cubind
