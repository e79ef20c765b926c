#pragma once

#include <string_view>

#include "reflect/ptx/tokens.h"

namespace cubind {

/// Follows the top-level tokens that the PTX reader passes over, to tell whether the text ends inside a
/// statement. A directive that it does not know may be a later version's, and may end anywhere that it could.
class PtxEnding {
 public:
  void note(std::string_view token);
  /// Says that the statement has been read to its end.
  void close() { *this = {}; }
  /// Throws BadImage if `tokens`, which are at their end, were cut short.
  void check(const PtxTokens& tokens) const;

 private:
  [[nodiscard]] bool is_whole() const;

  std::string_view directive_;
  std::string_view last_;
  bool needs_semicolon_ = false;
  int open_brackets_ = 0;
};

}  // namespace cubind
