#include "csharp/names.h"

#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <map>

#include "api.h"
#include "csharp/spelling.h"

namespace cubind_cli::csharp {
namespace {

// The reserved words, and then the contextual ones that mean something where a name could stand.
constexpr std::string_view kKeywords =
    " abstract as base bool break byte case catch char checked class const continue decimal default delegate "
    "do"
    " double else enum event explicit extern false finally fixed float for foreach goto if implicit in int"
    " interface internal is lock long namespace new null object operator out override params private "
    "protected"
    " public readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw "
    "true"
    " try typeof uint ulong unchecked unsafe ushort using virtual void volatile while __arglist __makeref"
    " __reftype __refvalue"
    " async await extension file partial record required scoped ";

bool is_lower(unsigned char letter) { return std::islower(letter) != 0; }
bool is_digit(unsigned char letter) { return std::isdigit(letter) != 0; }
char lower(unsigned char letter) { return static_cast<char>(std::tolower(letter)); }

/// C# allows letters, digits and combining marks in a name, but none beyond U+FFFF.
bool fits_a_name(std::int32_t code) {
  const utf8proc_category_t kind = utf8proc_category(code);
  return code <= 0xFFFF && ((kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_MC) ||
                            kind == UTF8PROC_CATEGORY_ND || kind == UTF8PROC_CATEGORY_NL);
}

/// The first character of `text` and its size in bytes. A byte that is not UTF-8 counts as a space.
std::pair<std::int32_t, std::size_t> first_character(std::string_view text) {
  std::int32_t code = 0;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code);
  return size > 0 ? std::pair(code, static_cast<std::size_t>(size)) : std::pair(0x20, std::size_t{1});
}

/// `text` with a space for each character that cannot be in a name.
std::string only_letters_and_digits(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    result += fits_a_name(code) ? text.substr(0, size) : " ";
    text.remove_prefix(size);
  }
  return result;
}

std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words(1);
  std::string spelt = name;
  // Without these, f(int*) and f(int), or f<-1> and f<1>, would have the same words.
  for (const auto& [sign, word] : {std::pair{"*", " Ptr "}, {"<-", " Minus "}, {", -", " Minus "}})
    spelt = replace_all(std::move(spelt), sign, word);
  for (const char letter : only_letters_and_digits(spelt)) {
    if (letter != ' ') {
      words.back() += letter;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

/// A name cannot be empty, or begin with a digit or a combining mark.
std::string made_valid(const std::string& name) {
  const utf8proc_category_t first = utf8proc_category(first_character(name).first);
  return name.empty() || (first >= UTF8PROC_CATEGORY_MN && first <= UTF8PROC_CATEGORY_ND) ? "_" + name : name;
}

std::string as_in_cpp(const std::string& name) {
  if (is_identifier(name)) return name;
  std::string joined;
  for (const std::string& word : words_of(as_written(name))) joined += cat(joined.empty() ? "" : "_", word);
  return made_valid(joined);
}

/// "Tile<16, 8>" gives "Tile<16x8>", since the digits would otherwise run together.
std::string with_numbers_apart(std::string name) {
  for (std::size_t comma = name.find(", "); comma != std::string::npos; comma = name.find(", ", comma + 1)) {
    const std::size_t last = name.find_last_not_of("> ", comma - 1);
    if (last == std::string::npos || !is_digit(name[last]) || !is_digit(name[comma + 2])) continue;
    name.replace(last + 1, comma + 1 - last, "x");
    comma = last;
  }
  return name;
}

/// Spells control characters by number. U+0085, U+2028 and U+2029 end a line of C# too.
std::string on_one_line(std::string text) {
  for (const auto& [from, to] :
       {std::pair{"\xc2\x85", "\\u0085"}, {"\xe2\x80\xa8", "\\u2028"}, {"\xe2\x80\xa9", "\\u2029"}})
    text = replace_all(std::move(text), from, to);
  std::string line;
  for (const unsigned char letter : text) {
    line += letter < ' ' ? cat("\\u", std::hex, std::setw(4), std::setfill('0'), int{letter})
                         : std::string(1, static_cast<char>(letter));
  }
  return line;
}

}  // namespace

std::string pascal_case(const std::string& name) {
  std::string result;
  for (std::string word : words_of(name)) {
    if (std::ranges::none_of(word, is_lower)) std::ranges::transform(word, word.begin(), lower);
    word[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(word[0])));
    result += word;
  }
  return made_valid(result);
}

std::string camel_case(const std::string& name) {
  std::string result = pascal_case(name);
  result[0] = lower(result[0]);
  return result;
}

bool is_identifier(const std::string& name) {
  return made_valid(name) == name && replace_all(only_letters_and_digits(name), " ", "_") == name;
}

std::string escaped(const std::string& identifier) {
  return kKeywords.find(cat(" ", identifier, " ")) != std::string_view::npos ? "@" + identifier : identifier;
}

std::string folded(const std::string& name) {
  std::string result = name;
  std::erase(result, '_');
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

std::string string_literal(const std::string& text) {
  return cat('"', on_one_line(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"")), '"');
}

std::string code_in_docs(const std::string& text) {
  return cat("<c>",
             on_one_line(replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;")),
             "</c>");
}

std::vector<std::string> Scope::add_all(const std::vector<std::string>& names,
                                        std::string (*style)(const std::string&)) {
  const auto styled = [&](const std::string& name) {
    return style(with_numbers_apart(for_any_compiler(name)));
  };
  std::map<std::string, int> uses;
  for (const std::string& name : names) ++uses[folded(styled(name))];
  std::vector<std::string> result;
  result.reserve(names.size());
  for (const std::string& name : names)
    result.push_back(add(uses[folded(styled(name))] == 1 ? styled(name) : as_in_cpp(name)));
  return result;
}

std::string Scope::add(std::string wanted) {
  while (!taken_.insert(wanted).second) wanted += '_';
  return escaped(wanted);
}

std::set<std::string> with_inherited(std::set<std::string> own) {
  own.insert(
      {"Equals", "Finalize", "GetHashCode", "GetType", "MemberwiseClone", "ReferenceEquals", "ToString"});
  return own;
}

}  // namespace cubind_cli::csharp
