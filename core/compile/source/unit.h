#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compile/cuda/toolkit.h"
#include "compile/source/options.h"

namespace cubind {

/// A source with its text read and its includes followed: all that the compiles of it share.
struct Unit {
  /// Number 0 is the source itself, and the others are those linked to it.
  Unit(const Source& given, std::size_t number, Toolkit chosen);

  Source source;     ///< With its headers decoded, and this unit's text or path.
  std::string name;  ///< What the compiler's log calls it.
  std::string text;
  Options options;
  Toolkit toolkit;
  std::vector<std::string> user_folders;     ///< The include folders, less those of a toolkit.
  std::vector<std::string> toolkit_folders;  ///< The compiler's, and any that the user named.

  /// Changes with the settings, and with what the user's files include. Nothing if that cannot be known.
  std::optional<std::string> fingerprint;
  bool may_include = false;  ///< False only if it certainly includes nothing.
  /// Every header that the user's files may include or ask after.
  std::set<std::string> included_names;
  std::set<std::string> macros;  ///< Those that the user may define, in a file or an option.
  /// The user's file for each header name that leads to one.
  std::map<std::string, std::string> user_headers;
  /// Every file of the user's that it may include, by its absolute path.
  std::set<std::string> files;
  bool has_encoded_files = false;  ///< Whether one of them must be decoded before a compiler can read it.
  // As in Scan, over all the files that are certain to be included.
  std::vector<std::string> declared_types;
  std::vector<std::string> namespaces;
};

std::vector<Unit> units_of(const Source& source, const Toolkit& toolkit);

}  // namespace cubind
