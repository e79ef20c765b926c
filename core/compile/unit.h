#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compile/options.h"
#include "compile/toolkit.h"

namespace cubind {

/// A source with its text read and its includes followed: all that the compiles of it share.
struct Unit {
  Unit(const Source& given, Toolkit chosen);

  Source source;  ///< With its headers decoded.
  std::string text;
  Options options;
  Toolkit toolkit;

  /// Changes with anything that the compiler will read. Nothing if that cannot be known.
  std::optional<std::string> fingerprint;
  bool may_include = false;  ///< False only if it certainly includes nothing.
  /// The user's file for each header name that leads to one.
  std::map<std::string, std::string> user_headers;
  // As in Scan, over all the files that are certain to be included.
  std::vector<std::string> declared_types;
  std::vector<std::string> namespaces;
};

}  // namespace cubind
