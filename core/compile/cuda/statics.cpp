#include "compile/cuda/statics.h"

#include <algorithm>
#include <set>

#include "reflect/merge.h"
#include "reflect/names.h"

namespace cubind {
namespace {

using Symbols = std::set<std::string, std::less<>>;

Symbols symbols_in(const ImageContents& contents) {
  Symbols symbols;
  for (const KernelInfo& kernel : contents.kernels) symbols.insert(kernel.symbol);
  for (const GlobalInfo& global : contents.globals) symbols.insert(global.symbol);
  for (const Linkage& linkage : contents.linkages) symbols.insert(linkage.symbol);
  return symbols;
}

/// A variable may be called `x` or `ret`, which PTX also has in `%tid.x` and as an instruction.
bool is_operand(std::string_view ptx, std::size_t start, std::size_t end) {
  if (std::string_view(".%:").find(ptx[start - 1]) != std::string_view::npos ||
      ptx.substr(end).starts_with('.'))
    return false;
  if (ptx.substr(start).starts_with("_Z")) return true;
  std::string_view before = ptx.substr(0, start);
  before.remove_prefix(before.rfind('\n') + 1);
  const std::vector<std::string> words =
      split_outside_brackets(before.substr(std::min(before.find_first_not_of(" \t"), before.size())), " ");
  const bool follows_predicate = words.size() == 2 && words[0].starts_with('@') && words[1].empty();
  return !words[0].empty() && !follows_predicate;
}

std::string with_prefix(std::string_view ptx, const Symbols& symbols, std::string_view prefix) {
  std::string out;
  for (std::size_t at = 0; at < ptx.size();) {
    std::size_t end = at + 1;
    while (is_word_letter(ptx[at]) && end < ptx.size() && is_word_letter(ptx[end])) ++end;
    const std::string_view word = ptx.substr(at, end - at);
    if (at != 0 && symbols.contains(word) && is_operand(ptx, at, end)) out += prefix;
    out += word;
    at = end;
  }
  return out;
}

}  // namespace

void separate_statics(std::span<const Unit> units, std::span<CodeCompile> code) {
  std::multiset<std::string> everywhere;
  for (const CodeCompile& each : code) {
    for (const std::string& symbol : symbols_in(each.contents)) everywhere.insert(symbol);
  }
  for (std::size_t i = 0; i < units.size(); ++i) {
    Symbols clashing = symbols_in(code[i].contents);
    for (const Linkage& linkage : code[i].contents.linkages) clashing.erase(linkage.symbol);
    std::erase_if(clashing, [&](const std::string& symbol) { return everywhere.count(symbol) == 1; });
    if (clashing.empty()) continue;
    const std::string id = cat("_", i, file_tag(units[i].name));
    const std::string ptx =
        with_prefix(as_text(code[i].image), clashing, cat("__nv_static_", id.size(), "_", id, "_"));
    code[i].image.assign(as_bytes(ptx).begin(), as_bytes(ptx).end());
    code[i].contents = read_ptx(ptx);
  }
}

}  // namespace cubind
