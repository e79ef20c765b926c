#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cubind {

// The tokenizer and the statement reader that all readers of PTX share. They give views of the caller's text.

/// Cuts PTX into directives (".b8"), names, numbers with their signs, quoted strings and single marks.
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

/// The number at the start of `text`; 0 if there is none.
int leading_number(std::string_view text);

/// The value of an integer literal; nothing for any other token.
std::optional<std::int64_t> ptx_integer(std::string_view token);

/// 4 for ".f32" and ".f16x2"; 0 for a directive that is no data type.
std::uint64_t ptx_type_size(std::string_view directive);

struct PtxOperand {
  std::vector<std::string_view>
      terms;                ///< Its names and literals: one, or several for "{a, b}" and "(a, b)".
  std::int64_t offset = 0;  ///< 8 for "[a+8]".
  char bracket = 0;         ///< The one that it starts with. An address starts with '['.
};

/// An instruction, a declaration, or a brace that opens or closes a scope.
struct PtxStatement {
  std::string_view opcode;                  ///< "ld", ".reg" or "{". Empty at the end of the text.
  std::vector<std::string_view> modifiers;  ///< ".global" and ".u32".
  std::vector<PtxOperand> operands;
  bool is_plain = true;  ///< False if an operand has more in it than PtxOperand can say, as "a[2]" has.
};

/// Reads the next statement of a function's body. Labels, guards and source locations are passed over.
PtxStatement read_statement(PtxTokens& tokens);

}  // namespace cubind
