#pragma once

#include <cstdint>
#include <string_view>

namespace cubind {

/// Cuts PTX into directives (".b8"), names, numbers, quoted strings and single marks.
class PtxTokens {
 public:
  explicit PtxTokens(std::string_view text) : text_(text) { advance(); }

  /// Empty at the end.
  [[nodiscard]] std::string_view peek() const { return token_; }
  /// Throws BadImage at the end.
  std::string_view take();
  bool take_if(std::string_view token);
  void expect(std::string_view token);
  std::uint64_t take_number();
  /// Whether the next token touches the last one taken, as ".u32" touches "add".
  [[nodiscard]] bool attached() const { return attached_; }
  /// Whether the end of the text has been met inside a block comment.
  [[nodiscard]] bool ends_in_comment() const { return ends_in_comment_; }

  [[noreturn]] void refuse(std::string_view expected) const;

 private:
  void skip_blanks();
  void advance();

  std::string_view text_;
  std::string_view token_;
  std::size_t at_ = 0;
  bool attached_ = false;
  bool ends_in_comment_ = false;
};

}  // namespace cubind
