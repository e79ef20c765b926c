#include "compile/source/unit.h"

#include <algorithm>
#include <deque>
#include <set>

#include "compile/source/known_flags.h"
#include "compile/source/scan.h"
#include "compile/source/source_text.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "program/digest.h"
#include "reflect/contents.h"

namespace cubind {
namespace {

/// Whether some file under `toolkit` has a namesake under `folder`.
bool shadows(const std::string& folder, const std::string& toolkit) {
  return std::ranges::any_of(list_folder(folder), [&](const std::string& name) {
    const auto theirs = file_status(cat(toolkit, "/", name));
    return theirs && (!theirs->is_folder || shadows(cat(folder, "/", name), cat(toolkit, "/", name)));
  });
}

/// Sorts the include folders into the user's and a toolkit's. False if one replaces a header of the
/// compiler's own toolkit, which counts by installation.
bool sort_folders(Unit& unit) {
  const std::vector<std::string>& toolkit_dirs = unit.toolkit.include_dirs;
  unit.toolkit_folders = toolkit_dirs;
  bool replaces_toolkit = false;
  for (const std::string& folder : unit.options.include_dirs) {
    if (std::ranges::find(toolkit_dirs, real_path(folder)) != toolkit_dirs.end()) continue;
    replaces_toolkit = replaces_toolkit || std::ranges::any_of(toolkit_dirs, [&](const std::string& theirs) {
                         return shadows(folder, theirs);
                       });
    (is_regular_file(folder + "/cuda_fp16.h") ? unit.toolkit_folders : unit.user_folders).push_back(folder);
  }
  return !replaces_toolkit;
}

/// Defines and pre-includes are scanned instead.
bool has_known_flags(const Options& options) {
  std::vector<std::string> flags = options.flags;
  std::erase_if(flags, is_directive);
  return are_known_flags(flags);
}

/// Hashes every file that an include could mean, not only the first. So it needs no copy of the compiler's
/// rules, and a new file that would be found earlier changes the result too.
class IncludeFollower {
 public:
  IncludeFollower(Unit& unit, Digest& digest) : unit_(unit), digest_(digest) {}

  /// False if the compiler may read something that was not hashed.
  bool follow() {
    for (const std::string& name : unit_.options.pre_includes) {
      include({.name = name, .quoted = true, .certain = true}, ".");
    }
    pending_.push_back({scan_text(unit_.text), home_, true});
    for (const std::string& flag : unit_.options.flags) pending_.push_back({scan_text(flag), home_, false});
    pending_.push_back({scan_text(macro_directives(unit_.options.flags)), home_, false});
    drain();
    for (const auto& [name, text] : unit_.source.headers) include({.name = name}, ".");
    drain();
    return predictable_;
  }

 private:
  struct File {
    Scan scan;
    std::string folder;
    bool certain = false;
  };

  void drain() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const File& file = pending_.front();
      predictable_ = predictable_ && file.scan.predictable;
      for (const auto& macro : file.scan.macros) unit_.macros.insert(macro.first);
      if (file.certain) {
        unit_.declared_types.insert(unit_.declared_types.end(), file.scan.types.begin(),
                                    file.scan.types.end());
      }
      unit_.namespaces.insert(unit_.namespaces.end(), file.scan.namespaces.begin(),
                              file.scan.namespaces.end());
      for (Inclusion inclusion : file.scan.inclusions) {
        inclusion.certain = inclusion.certain && file.certain;
        include(inclusion, file.folder);
      }
    }
  }

  void include(const Inclusion& inclusion, const std::string& beside) {
    const std::string& name = inclusion.name;
    if (!asked_.insert(cat(beside, inclusion.quoted ? "\"" : "<", name)).second) return;
    unit_.included_names.insert(name);
    bool found = false;
    for (const auto& [header, text] : unit_.source.headers) {
      if (header != name) continue;
      found = true;
      if (read_.insert("<" + name).second) {
        pending_.push_back({scan_text(text), parent_folder(name), inclusion.certain});
      }
    }
    std::vector<std::string> folders = unit_.user_folders;
    if (inclusion.quoted) folders.insert(folders.begin(), {beside, home_});
    if (is_absolute(name)) folders = {""};
    for (const std::string& folder : folders) {
      const std::string path = folder.empty() ? name : cat(folder, "/", name);
      const auto status = file_status(path);
      digest_.add(status && !status->is_folder ? path : "");
      if (!status || status->is_folder) continue;
      predictable_ = predictable_ && status->is_regular;
      if (status->is_regular) read(path, inclusion.certain && !found);
      if (!found) unit_.user_headers.try_emplace(name, real_path(path));
      found = true;
    }
    for (const std::string& folder : unit_.toolkit_folders) digest_.add(stamp_of(cat(folder, "/", name)));
  }

  void read(const std::string& path, bool certain) {
    // A linked file includes from beside the link, so the folder is resolved but the file is not.
    const std::string folder = real_path(parent_folder(path));
    const std::string identity = cat(folder, "\n", real_path(path));
    digest_.add(identity);
    if (!read_.insert(identity).second) return;
    try {
      const Bytes raw = read_file(path, kMostSourceBytes);
      const std::string text = decode_text(as_text(raw), path);
      unit_.files.insert(in_real_folder(path));
      unit_.has_encoded_files = unit_.has_encoded_files || text != as_text(raw);
      digest_.add(text);
      pending_.push_back({scan_text(text), folder, certain});
    } catch (const Error&) {
      predictable_ = false;
    }
  }

  Unit& unit_;
  Digest& digest_;
  std::string home_ = parent_folder(unit_.name);
  std::deque<File> pending_;
  std::set<std::string> asked_;
  std::set<std::string> read_;
  bool predictable_ = true;
};

Source one_of(Source source, std::size_t number) {
  if (number != 0) {
    source.text = source.linked[number - 1].text;
    source.path = source.linked[number - 1].path;
  }
  return source;
}

}  // namespace

Unit::Unit(const Source& given, std::size_t number, Toolkit chosen)
    : source(one_of(given, number)),
      name(!source.path.empty() ? source.path
           : number == 0        ? "source.cu"
                                : cat("source", number + 1, ".cu")),
      text(read_source_text(source)),
      options(parse_options(given)),
      toolkit(std::move(chosen)) {
  Digest digest;
  for (auto& [header, contents] : source.headers) {
    contents = decode_text(contents, cat("the header '", header, "'"));
    digest.add(header);
    digest.add(contents);
  }
  for (const std::string& part : {text, source.path, stamp_of(toolkit.compiler), stamp_of(own_file())}) {
    digest.add(part);
  }
  for (const auto* list :
       {&source.options, &source.defines, &source.include_dirs, &source.names, &source.types}) {
    digest.add(*list);
  }
  const bool keeps_toolkit = sort_folders(*this);
  // Installing another version of a package replaces files, and so changes the time of their folder.
  for (const std::string& folder : toolkit_folders) {
    for (const char* part : {"", "/cuda", "/cuda/std/__cccl/version.h", "/crt"})
      digest.add(stamp_of(folder + part));
  }
  if (!source.linked.empty()) {
    // nvJitLink is a package of its own.
    for (const std::string& folder : library_folders_of(toolkit)) digest.add(stamp_of(folder));
  }
  if (options.records_paths()) digest.add(real_path("."));
  const bool followed = IncludeFollower(*this, digest).follow();
  const bool predictable = followed && keeps_toolkit && has_known_flags(options);
  may_include = !included_names.empty() || !predictable;
  if (predictable) fingerprint = digest.hex();

  std::ranges::sort(namespaces);
  namespaces.erase(std::unique(namespaces.begin(), namespaces.end()), namespaces.end());
}

std::vector<Unit> units_of(const Source& source, const Toolkit& toolkit) {
  std::vector<Unit> units;
  units.reserve(source.linked.size() + 1);
  for (std::size_t i = 0; i <= source.linked.size(); ++i) units.emplace_back(source, i, toolkit);
  return units;
}

}  // namespace cubind
