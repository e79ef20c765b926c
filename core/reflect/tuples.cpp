#include "reflect/tuples.h"

#include <algorithm>
#include <charconv>

#include "reflect/names.h"
#include "types/limits.h"

namespace cubind {
namespace {

/// Each library keeps an element in a base class whose first template argument is the index.
std::optional<std::uint64_t> element_index(const std::string& base) {
  const std::string name = unqualified(base);
  if (!name.starts_with("_Head_base<") && !name.starts_with("__tuple_leaf<")) return std::nullopt;
  std::uint64_t index = 0;
  const auto read = std::from_chars(&name[name.find('<') + 1], name.data() + name.size(), index);
  return read.ec == std::errc() ? std::optional(index) : std::nullopt;
}

}  // namespace

std::optional<std::vector<TupleElement>> tuple_elements(const DebugEntry& record) {
  if (record.tag != Tag::Struct || record.name.find("tuple") == std::string::npos) return std::nullopt;
  struct Holder {
    const DebugEntry* type;
    std::uint64_t offset;
    std::optional<std::uint64_t> index;
  };
  std::vector<Holder> holders = {{&record, 0, std::nullopt}};
  std::vector<TupleElement> elements;
  for (std::size_t i = 0; i < holders.size(); ++i) {
    const Holder holder = holders[i];
    for (const DebugEntry* member : children_tagged(*holder.type, Tag::Member)) {
      const DebugEntry* type = resolved(member->type);
      if (type == nullptr || member->value > kMostTypeBytes || member->bit_size != 0 ||
          holders.size() + elements.size() > kMostMembers) {
        return std::nullopt;
      }
      const std::uint64_t offset = holder.offset + member->value;
      const std::string base = base_class_name(*member).value_or("");
      const bool is_chain =
          base.empty() ? i == 0 && member->name == "__base_" && bare_name(*type).starts_with("__tuple_impl<")
                       : base.starts_with("std::_Tuple_impl<");
      if (holder.index) {
        // A base here is the element itself, of an empty class.
        if (base.empty()) elements.push_back({*holder.index, member->type, offset});
      } else if (const auto index = element_index(base); index || is_chain) {
        holders.push_back({type, offset, index});
      } else {
        return std::nullopt;
      }
    }
  }
  std::ranges::sort(elements, {}, &TupleElement::index);
  const bool repeats = std::ranges::adjacent_find(elements, {}, &TupleElement::index) != elements.end();
  if (holders.size() == 1 || repeats) return std::nullopt;
  return elements;
}

}  // namespace cubind
