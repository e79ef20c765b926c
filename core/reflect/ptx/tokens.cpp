#include "reflect/ptx/tokens.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "reflect/names.h"

namespace cubind {

std::string_view PtxTokens::take() {
  if (token_.empty()) refuse("more text");
  const std::string_view token = token_;
  advance();
  return token;
}

bool PtxTokens::take_if(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void PtxTokens::expect(std::string_view token) {
  if (!take_if(token)) refuse(cat("'", token, "'"));
}

std::uint64_t PtxTokens::take_number() {
  const bool negative = take_if("-");
  std::string_view digits = token_;
  const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (is_hex) digits.remove_prefix(2);
  std::uint64_t value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value, is_hex ? 16 : 10).ec !=
      std::errc()) {
    refuse("a number");
  }
  advance();
  return negative ? 0 - value : value;
}

void PtxTokens::refuse(std::string_view expected) const {
  fail(Status::BadImage, "the PTX is truncated or damaged: line ",
       1 + std::ranges::count(text_.substr(0, at_), '\n'), " has ",
       token_.empty() ? "the end" : cat("'", token_.substr(0, 40), "'"), " in place of ", expected,
       ". Build or copy it again.");
}

void PtxTokens::skip_blanks() {
  while (at_ < text_.size()) {
    if (static_cast<unsigned char>(text_[at_]) <= ' ') {
      ++at_;
    } else if (text_[at_] == '#' || (text_[at_] == '/' && text_.compare(at_, 2, "//") == 0)) {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (text_[at_] == '/' && text_.compare(at_, 2, "/*") == 0) {
      const std::size_t end = text_.find("*/", at_ + 2);
      ends_in_comment_ = end == std::string_view::npos;
      at_ = ends_in_comment_ ? text_.size() : end + 2;
    } else {
      return;
    }
  }
}

void PtxTokens::advance() {
  const std::size_t last_end = at_;
  skip_blanks();
  const std::size_t start = at_;
  attached_ = start == last_end;
  if (at_ < text_.size()) {
    const char first = text_[at_++];
    if (first == '"') {
      while (at_ < text_.size() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
      at_ = std::min(at_ + 1, text_.size());
    } else if (is_word_letter(first) || first == '.' || first == '%') {
      while (at_ < text_.size() && (is_word_letter(text_[at_]) || (is_digit(first) && text_[at_] == '.')))
        ++at_;
    }
  }
  token_ = text_.substr(start, at_ - start);
}

}  // namespace cubind
