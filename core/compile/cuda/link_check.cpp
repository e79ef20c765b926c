#include "compile/cuda/link_check.h"

#include <map>

#include "reflect/names.h"

namespace cubind {
namespace {

std::string title_of(const Linkage& linkage) {
  const CppName name = cpp_name(linkage.symbol);
  return cat("'", name.name, name.signature, "'");
}

bool is_supplied_by_driver(const std::string& symbol) {
  return symbol == "vprintf" || symbol == "malloc" || symbol == "free" || symbol.starts_with("__");
}

}  // namespace

void check_linkage(std::span<const LinkedFile> files) {
  std::map<std::string_view, std::pair<const LinkedFile*, const Linkage*>> definitions;
  std::vector<std::string> problems;
  for (const LinkedFile& file : files) {
    for (const Linkage& linkage : file.linkages) {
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
  for (const LinkedFile& file : files) {
    for (const Linkage& linkage : file.linkages) {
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

}  // namespace cubind
