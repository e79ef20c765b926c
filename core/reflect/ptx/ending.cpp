#include "reflect/ptx/ending.h"

#include <algorithm>
#include <initializer_list>

#include "reflect/names.h"

namespace cubind {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_among(std::string_view token, Words words) { return std::ranges::find(words, token) != words.end(); }

bool is_cut_from(std::string_view token, Words words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return word != token && word.starts_with(token); });
}

bool is_closed_string(std::string_view token) {
  std::size_t at = 1;
  while (at < token.size() && token[at] != '"') at += token[at] == '\\' ? 2 : 1;
  return at < token.size();
}

}  // namespace

void PtxEnding::note(std::string_view token) {
  last_ = token;
  if (token.starts_with('.')) directive_ = token;
  if (is_among(token, {"{", "(", "["})) ++open_brackets_;
  if (is_among(token, {"}", ")", "]"})) --open_brackets_;
  if (is_among(token, {".visible", ".extern", ".weak", ".common", ".pragma", ".alias", ".local", ".tex"}))
    needs_semicolon_ = true;
  if (open_brackets_ <= 0 && is_among(token, {";", "}"})) close();
}

void PtxEnding::check(const PtxTokens& tokens) const {
  if (tokens.ends_in_comment()) tokens.refuse("'*/'");
  if (!is_whole()) tokens.refuse("the rest of a directive");
}

bool PtxEnding::is_whole() const {
  if (last_.empty()) return true;
  if (needs_semicolon_ || open_brackets_ > 0) return false;
  if (directive_ == ".address_size") return last_ == "32" || last_ == "64";
  if (directive_ == ".target" &&
      is_cut_from(last_, {"debug", "map_f64_to_f32", "texmode_independent", "texmode_unified"})) {
    return false;
  }
  if (last_.starts_with('.')) {
    return !is_cut_from(last_, {".address_size", ".alias", ".common", ".const", ".entry", ".extern", ".file",
                                ".func", ".global", ".local", ".pragma", ".section", ".shared", ".target",
                                ".tex", ".version", ".visible", ".weak"});
  }
  if (last_.starts_with('"')) return is_closed_string(last_);
  return is_word_letter(last_.back()) || last_ == ")" || last_ == "]";
}

}  // namespace cubind
