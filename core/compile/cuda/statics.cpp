#include "compile/cuda/statics.h"

#include <set>

#include "reflect/merge.h"
#include "reflect/ptx/declarations.h"
#include "reflect/ptx/syntax.h"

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
    out.append(copied, token.data()).append(prefix);
    copied = token.data();
  }
  return out.append(copied) + '\0';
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
        with_prefix(*code[i].contents.ptx, clashing, cat("__nv_static_", id.size(), "_", id, "_"));
    code[i].image.assign(as_bytes(ptx).begin(), as_bytes(ptx).end());
    code[i].contents = read_ptx(ptx);
  }
}

}  // namespace cubind
