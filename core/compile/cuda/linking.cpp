#include "compile/cuda/linking.h"

#include <map>
#include <set>

#include "reflect/merge.h"
#include "reflect/names.h"
#include "reflect/ptx/syntax.h"

namespace cubind {
namespace {

std::string title_of(const Linkage& linkage) {
  const CppName name = cpp_name(linkage.symbol);
  return cat("'", name.name, name.signature, "'");
}

bool is_supplied_by_driver(const std::string& symbol) {
  return symbol == "vprintf" || symbol == "malloc" || symbol == "free" || symbol.starts_with("__");
}

using Symbols = std::set<std::string, std::less<>>;

Symbols symbols_in(const ImageContents& contents) {
  Symbols symbols;
  for (const KernelInfo& kernel : contents.kernels) symbols.insert(kernel.symbol);
  for (const GlobalInfo& global : contents.globals) symbols.insert(global.symbol);
  for (const Linkage& linkage : contents.linkages) symbols.insert(linkage.symbol);
  return symbols;
}

std::string with_prefix(const PtxModule& ptx, const Symbols& symbols, std::string_view prefix) {
  // A variable may be called `ret` or `add`, which PTX also has as instructions.
  std::set<const char*> opcodes;
  for (const auto& [name, function] : ptx.functions) {
    for (PtxTokens tokens(function.body); !tokens.peek().empty();) {
      const std::string_view opcode = read_statement(tokens).opcode;
      if (symbols.contains(opcode)) opcodes.insert(opcode.data());
    }
  }
  std::string out;
  const char* copied = ptx.text.data();
  for (PtxTokens tokens(ptx.text); !tokens.peek().empty();) {
    const std::string_view token = tokens.take();
    if (!symbols.contains(token) || opcodes.contains(token.data())) continue;
    out.append(copied, &token.front()).append(prefix);
    copied = token.data();
  }
  return out.append(copied) + '\0';
}

}  // namespace

void check_linkage(std::span<const Unit> units, std::span<const CodeCompile> code) {
  std::map<std::string_view, std::pair<const Unit*, const Linkage*>> definitions;
  std::vector<std::string> problems;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const Unit& file = units[i];
    for (const Linkage& linkage : code[i].contents.linkages) {
      if (linkage.binding == Binding::Undefined) continue;
      const auto [entry, added] = definitions.try_emplace(linkage.symbol, &file, &linkage);
      const auto [first_file, first] = entry->second;
      if (added || linkage.binding == Binding::Weak) continue;
      entry->second = {&file, &linkage};
      if (first->binding == Binding::Weak) continue;
      problems.push_back(cat(title_of(linkage), " is defined in both ", first_file->name, " and ", file.name,
                             ". Declare it extern in one, or make it static or inline."));
    }
  }
  for (std::size_t i = 0; i < units.size(); ++i) {
    const Unit& file = units[i];
    for (const Linkage& linkage : code[i].contents.linkages) {
      if (linkage.binding != Binding::Undefined || is_supplied_by_driver(linkage.symbol)) continue;
      const auto found = definitions.find(linkage.symbol);
      if (found == definitions.end()) {
        problems.push_back(cat(title_of(linkage), " is used in ", file.name,
                               " but defined in no source. Add the source that defines it."));
      } else if (const auto [owner, definition] = found->second;
                 linkage.size != 0 && linkage.size != definition->size) {
        problems.push_back(cat(title_of(linkage), " has ", counted(linkage.size, "byte"), " in ", file.name,
                               " but ", definition->size, " in ", owner->name,
                               ". Declare it in one header."));
      }
    }
  }
  if (!problems.empty()) fail(Status::CompileFailed, "cannot link the sources:\n", join(problems, "\n"));
}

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
        with_prefix(*code[i].contents.ptx, clashing, cat("__nv_static_", id.size(), "_", id, "_"));
    code[i].image.assign(as_bytes(ptx).begin(), as_bytes(ptx).end());
    code[i].contents = read_ptx(ptx);
  }
}

}  // namespace cubind
