#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compile/options.h"
#include "compile/toolkit.h"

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

  /// Changes with anything that the compiler will read. Nothing if that cannot be known.
  std::optional<std::string> fingerprint;
  bool may_include = false;  ///< False only if it certainly includes nothing.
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
