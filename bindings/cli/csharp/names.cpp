#include "csharp/names.h"

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <map>

#include "api.h"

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
char lower(unsigned char letter) { return static_cast<char>(std::tolower(letter)); }
/// Both languages take Unicode's letters.
bool is_letter_or_digit(unsigned char letter) { return letter >= 0x80 || std::isalnum(letter) != 0; }

/// The "__4" of "cuda::std::__4::array" changes with the toolkit, and no user ever writes it.
std::string without_private_scopes(std::string name) {
  for (std::size_t at = name.find("::__"); at != std::string::npos; at = name.find("::__", at + 1)) {
    const std::size_t end = name.find_first_of(":<>(), ", at + 2);
    if (end != std::string::npos && name[end] == ':') name.erase(at + 2, end - at);
  }
  return name;
}

std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words(1);
  std::string spelt = without_private_scopes(name);
  // Without these, f(int*) and f(int), or f<-1> and f<1>, would have the same words.
  for (const auto& [sign, word] : {std::pair{"*", " Ptr "}, {"<-", " Minus "}, {", -", " Minus "}})
    spelt = replace_all(std::move(spelt), sign, word);
  for (const char letter : spelt) {
    if (is_letter_or_digit(letter)) {
      words.back() += letter;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

std::string made_valid(const std::string& name) {
  return name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ? "_" + name : name;
}

std::string as_in_cpp(const std::string& name) {
  if (is_identifier(name)) return name;
  std::string joined;
  for (const std::string& word : words_of(name)) joined += cat(joined.empty() ? "" : "_", word);
  return made_valid(joined);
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
  return made_valid(name) == name &&
         std::ranges::all_of(name, [](char letter) { return letter == '_' || is_letter_or_digit(letter); });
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
  std::map<std::string, int> uses;
  for (const std::string& name : names) ++uses[folded(style(name))];
  std::vector<std::string> result;
  result.reserve(names.size());
  for (const std::string& name : names)
    result.push_back(add(uses[folded(style(name))] == 1 ? style(name) : as_in_cpp(name)));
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
