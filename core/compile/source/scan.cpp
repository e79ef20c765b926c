#include "compile/source/scan.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "reflect/names.h"

namespace cubind {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Compilers differ in what may lie between a backslash and the line end that it cancels.
enum class Splices : std::uint8_t { AsNvrtc, AsGcc };

/// Where the splice ends that begins with the backslash at `at`; npos if none does.
std::size_t end_of_splice(std::string_view text, std::size_t at, Splices splices) {
  const std::size_t next = text.find_first_not_of(splices == Splices::AsGcc ? " \t\f\v" : "\r", at + 1);
  if (next == npos) return npos;
  if (text.substr(next, 2) == "\r\n") return next + 2;
  return text[next] == '\n' || text[next] == '\r' ? next + 1 : npos;
}

std::string without_line_splices(std::string_view text, Splices splices) {
  std::string out;
  out.reserve(text.size());
  std::size_t copied = 0;
  for (std::size_t at = text.find('\\'); at != npos; at = text.find('\\', at + 1)) {
    const std::size_t end = end_of_splice(text, at, splices);
    if (end == npos) continue;
    out += text.substr(copied, at - copied);
    copied = end;
  }
  out += text.substr(copied);
  for (std::size_t at = out.find('\r'); at != npos; at = out.find('\r', at)) out[at] = '\n';
  return out;
}

/// As C++14 and earlier read it. Nothing if it has none.
std::optional<std::string> without_trigraphs(std::string_view text) {
  constexpr std::string_view kThirds = "=/'()!<>-";
  constexpr std::string_view kMeanings = "#\\^[]|{}~";
  std::string out;
  std::size_t copied = 0;
  for (std::size_t at = text.find("??"); at != npos && at + 2 < text.size(); at = text.find("??", at + 1)) {
    const std::size_t which = kThirds.find(text[at + 2]);
    if (which == npos) continue;
    out += cat(text.substr(copied, at - copied), kMeanings[which]);
    copied = at + 3;
  }
  if (copied == 0) return std::nullopt;
  return cat(out, text.substr(copied));
}

/// Cuts C++ into words, literals, line ends and marks.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  /// Empty at the end.
  std::string_view next() {
    skip_blanks();
    const std::size_t start = at_;
    if (at_ == text_.size()) return {};
    const char first = text_[at_++];
    if (first == '"' || first == '\'') {
      skip_literal(first);
    } else if (is_word_letter(first)) {
      while (is_word_letter(peek()) || (is_digit(first) && peek() == '\'')) ++at_;
      if (text_[at_ - 1] == 'R' && at_ - start <= 3 && peek() == '"') skip_raw_string();
    } else if ((first == ':' || first == '%') && peek() == ':') {
      ++at_;
    }
    return text_.substr(start, at_ - start);
  }

  bool take_if(char mark) {
    skip_blanks();
    if (peek() != mark) return false;
    ++at_;
    return true;
  }

  /// Has an empty name if no <name> or "name" follows.
  Inclusion header_name() {
    const bool quoted = take_if('"');
    if (!quoted && !take_if('<')) return {};
    const std::size_t start = at_;
    skip_to(text_.find_first_of(quoted ? "\"\n" : ">\n", at_), 0);
    Inclusion inclusion{.name = std::string(text_.substr(start, at_ - start)), .quoted = quoted};
    return take_if(quoted ? '"' : '>') ? inclusion : Inclusion{};
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  void skip_to(std::size_t found, std::size_t length) { at_ = found == npos ? text_.size() : found + length; }

  void skip_blanks() {
    while (at_ < text_.size() && peek() != '\n') {
      if (peek() == '/' && peek(1) == '/') {
        skip_to(text_.find('\n', at_), 0);
      } else if (peek() == '/' && peek(1) == '*') {
        skip_to(text_.find("*/", at_ + 2), 2);
      } else if (static_cast<unsigned char>(peek()) <= ' ') {
        ++at_;
      } else {
        return;
      }
    }
  }

  /// Stops at the line's end too: the text of an #error may hold a lone apostrophe.
  void skip_literal(char quote) {
    while (at_ < text_.size() && peek() != '\n' && peek() != quote) at_ += peek() == '\\' ? 2 : 1;
    at_ = std::min(at_ + static_cast<int>(peek() == quote), text_.size());
  }

  void skip_raw_string() {
    const std::size_t open = text_.find_first_of("( \n", at_);
    if (open == npos || text_[open] != '(') return;
    const std::string close = cat(")", text_.substr(at_ + 1, open - at_ - 1), "\"");
    skip_to(text_.find(close, open), close.size());
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

/// Follows the braces of a file to note the namespaces and types that it defines.
class DeclarationFinder {
 public:
  explicit DeclarationFinder(Scan& out) : out_(out) {}

  void step(std::string_view token, bool certain) {
    if (token == "{") return open(certain);
    if (token == "}") return close();
    if (token == ";") {
      if (typedef_open_ && certain && head_.size() == 1) note(out_.types, scopes_.back().prefix, head_[0]);
      typedef_open_ = false;
      return head_.clear();
    }
    if (scopes_.back().searched) head_.push_back(token);
  }

 private:
  struct Scope {
    std::string prefix;
    bool searched = true;
    bool is_unnamed_typedef = false;
  };

  static void note(std::vector<std::string>& list, const std::string& prefix, std::string_view name) {
    if (is_word_letter(name[0])) list.push_back(cat(prefix, name));
  }

  [[nodiscard]] auto find(std::initializer_list<std::string_view> words) const {
    return std::ranges::find_first_of(head_, words);
  }

  /// The name in `struct alignas(16) Name final : Base`; "?" if the head does not define a type.
  [[nodiscard]] std::string_view defined_name() const {
    auto token = find({"struct", "class", "union", "enum"});
    if (token == head_.end() || find({"template"}) != head_.end()) return "?";
    if (std::find(head_.begin(), token, "(") != token) return "?";
    std::string_view name;
    int depth = 0;
    for (++token; token != head_.end() && (depth > 0 || *token != ":"); ++token) {
      if (depth == 0 && *token == "(") {
        if (name != "alignas" && !name.starts_with("__")) return "?";
        name = "";
      }
      const int before = depth;
      depth +=
          static_cast<int>(*token == "(" || *token == "[") - static_cast<int>(*token == ")" || *token == "]");
      if (before > 0 || depth > 0 || *token == "final" || *token == "class" || *token == "struct") continue;
      if (!is_word_letter(token->front())) return "?";
      name = *token;
    }
    return name;
  }

  void open(bool certain) {
    Scope scope{.prefix = scopes_.back().prefix};
    if (const auto keyword = find({"namespace"}); keyword != head_.end()) {
      std::string name;
      for (auto token = keyword + 1; token != head_.end(); ++token) name += *token;
      if (!name.empty()) {
        note(out_.namespaces, scope.prefix, name);
        scope.prefix += name + "::";
      }
    } else if (head_.size() < 2 || head_[head_.size() - 2] != "extern") {
      const std::string_view name = defined_name();
      scope.searched = !name.empty() && name != "?";
      scope.is_unnamed_typedef = name.empty() && head_[0] == "typedef";
      if (scope.searched && certain) note(out_.types, scope.prefix, name);
      scope.prefix += cat(name, "::");
    }
    scopes_.push_back(std::move(scope));
    head_.clear();
  }

  void close() {
    typedef_open_ = scopes_.back().is_unnamed_typedef;
    if (scopes_.size() > 1) scopes_.pop_back();
    head_.clear();
  }

  Scan& out_;
  std::vector<Scope> scopes_ = {{}};
  std::vector<std::string_view> head_;  ///< The tokens of the declaration so far.
  bool typedef_open_ = false;
};

Scan scan_spliced(std::string_view spliced, ScanFor wanted) {
  Lexer lexer(spliced);
  Scan scan;
  DeclarationFinder declarations(scan);
  int conditions = 0;
  bool at_start = true;
  bool in_directive = false;
  bool after_defined = false;
  std::vector<std::string>* words = nullptr;  // Takes those in the rest of the directive.
  const auto add = [&](bool certain) {
    Inclusion inclusion = lexer.header_name();
    inclusion.certain = certain;
    scan.predictable = scan.predictable && !inclusion.name.empty();
    if (!inclusion.name.empty()) return scan.inclusions.push_back(std::move(inclusion));
    words = &scan.header_words;
  };
  for (std::string_view token = lexer.next(); !token.empty(); token = lexer.next()) {
    if (token == "\n") {
      in_directive = false;
      words = nullptr;
      continue;
    }
    if (words != nullptr && is_word_letter(token[0])) words->emplace_back(token);
    if (!in_directive && (token == "#" || token == "%:")) {
      const std::string_view name = lexer.next();
      in_directive = name != "\n";
      // The macro that these ask after is no use of it.
      if (name.ends_with("def")) in_directive = lexer.next() != "\n";
      if (name == "define") {
        const std::string_view macro = lexer.next();
        in_directive = macro != "\n";
        std::vector<std::string>& body = scan.macros[std::string(macro)];
        if (in_directive && wanted == ScanFor::Includes) words = &body;
      }
      if (name.starts_with("if") && !(at_start && name == "ifndef")) ++conditions;
      if (name == "endif" && conditions > 0) --conditions;
      if (name.starts_with("include") || name == "import" || name == "embed") add(conditions == 0);
    } else if (token.starts_with("__has_include") || token == "__has_embed") {
      if (lexer.take_if('(')) {
        add(false);
      } else if (!after_defined) {
        // A macro may stand for the operator itself.
        scan.predictable = false;
      }
    } else if (token == "__DATE__" || token == "__TIME__" || token == "__TIMESTAMP__") {
      scan.predictable = false;
    } else if (!in_directive && wanted == ScanFor::Everything) {
      declarations.step(token, conditions == 0);
    }
    at_start = false;
    after_defined = token == "defined" || (after_defined && token == "(");
  }
  return scan;
}

}  // namespace

Scan scan_text(std::string_view text, ScanFor wanted) {
  const std::string usual = without_line_splices(text, Splices::AsNvrtc);
  Scan scan = scan_spliced(usual, wanted);
  const auto compare = [&](std::string_view reading, Splices splices) {
    const std::string spliced = without_line_splices(reading, splices);
    if (spliced == usual) return;
    const Scan other = scan_spliced(spliced, ScanFor::Includes);
    const auto is_same = [](const Inclusion& a, const Inclusion& b) {
      return a.name == b.name && a.quoted == b.quoted;
    };
    scan.predictable = scan.predictable && other.predictable &&
                       std::ranges::equal(scan.inclusions, other.inclusions, is_same);
  };
  compare(text, Splices::AsGcc);
  if (const std::optional<std::string> replaced = without_trigraphs(text)) {
    for (const Splices splices : {Splices::AsNvrtc, Splices::AsGcc}) compare(*replaced, splices);
  }
  return scan;
}

}  // namespace cubind
