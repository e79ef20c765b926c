#include "agreement.h"

#include <algorithm>
#include <set>

namespace cubind_cli {
namespace {

/// Uses a work list and not recursion, since pointers can lead through any number of records.
bool same_type(const Type* one, const Type* another) {
  std::set<std::pair<const Type*, const Type*>> met;
  for (std::vector pending = {std::pair(one, another)}; !pending.empty();) {
    const auto [a, b] = pending.back();
    pending.pop_back();
    if ((a == nullptr) != (b == nullptr)) return false;
    if (a == nullptr || !met.emplace(a, b).second) continue;
    const auto facts = [](const Type* type) {
      return std::tie(type->kind, type->layout, type->bytes, type->scalar, type->enumerators);
    };
    if (facts(a) != facts(b) || a->fields.size() != b->fields.size()) return false;
    pending.emplace_back(a->element, b->element);
    for (std::size_t i = 0; i < a->fields.size(); ++i)
      pending.emplace_back(a->fields[i].type, b->fields[i].type);
  }
  return true;
}

bool is_among(const Declaration& wanted, const std::vector<Declaration>& all) {
  return std::ranges::any_of(all, [&](const Declaration& other) {
    return other.name == wanted.name && other.is_const == wanted.is_const &&
           same_type(other.type, wanted.type) &&
           std::ranges::equal(other.parameters, wanted.parameters, same_type, &Member::type, &Member::type);
  });
}

void require_all(const Description& from, const Description& in) {
  for (const auto list : {&Description::kernels, &Description::globals}) {
    for (const Declaration& each : from.*list) {
      if (is_among(each, in.*list)) continue;
      throw Failure(cat("'", each.name, "', as it is for ", from.target,
                        ", is missing or has other types for ", in.target,
                        ". One class cannot serve both: declare it alike for every target, or "
                        "generate a class for each."));
    }
  }
}

}  // namespace

void keep_what_agrees(Description& description, const Description& other) {
  require_all(description, other);
  require_all(other, description);
  std::erase_if(description.types, [&](const Declaration& type) { return !is_among(type, other.types); });
}

}  // namespace cubind_cli
