#include "types/enums.h"

#include <map>

#include "types/numbers.h"
#include "types/pair_cache.h"
#include "types/refusal.h"

namespace cubind {
namespace {

/// One name's enumerator in each enum.
struct Namesakes {
  const Enumerator* from = nullptr;
  const Enumerator* to = nullptr;
};

/// Null for a name that several have once case and underscores are ignored.
using ByFoldedName = std::map<std::string, const Enumerator*>;

void add_folded(ByFoldedName& names, const Enumerator& enumerator) {
  const auto [entry, added] = names.try_emplace(fold_name(enumerator.name), &enumerator);
  if (!added) entry->second = nullptr;
}

std::vector<Namesakes> namesakes(const Type& from, const Type& to) {
  std::map<std::string_view, const Enumerator*> unmatched;
  for (const Enumerator& each : to.enumerators) unmatched.emplace(each.name, &each);
  std::vector<Namesakes> pairs;
  ByFoldedName given;
  for (const Enumerator& each : from.enumerators) {
    if (const auto exact = unmatched.extract(each.name)) {
      pairs.push_back({&each, exact.mapped()});
    } else {
      add_folded(given, each);
    }
  }
  ByFoldedName wanted;
  for (const auto& [name, each] : unmatched) add_folded(wanted, *each);
  for (const auto& [name, each] : given) {
    const Enumerator* alike = wanted[name];
    if (each != nullptr && alike != nullptr) pairs.push_back({each, alike});
  }
  return pairs;
}

/// As text, since the same bits are two numbers in a signed enum and an unsigned one.
std::string number_of(const Enumerator& enumerator, const Type& type) {
  return is_signed_integer(type.scalar) ? std::to_string(enumerator.value)
                                        : std::to_string(static_cast<std::uint64_t>(enumerator.value));
}

Namesakes first_contradiction(const Type& from, const Type& to) {
  for (const Namesakes& pair : namesakes(from, to)) {
    if (number_of(*pair.from, from) != number_of(*pair.to, to)) return pair;
  }
  return {};
}

}  // namespace

void check_enumerators(const Type& from, const Type& to) {
  const Namesakes found = remembered(from, to, [&] { return first_contradiction(from, to); });
  if (found.from == nullptr) return;
  throw Refusal(Status::TypeMismatch,
                cat("is ", to.is_host_enum ? "a host enum" : spell(to), ", whose '", found.to->name, "' is ",
                    number_of(*found.to, to), ", but ", from.is_host_enum ? "the host enum" : spell(from),
                    "'s '", found.from->name, "' is ", number_of(*found.from, from),
                    ". Give the two the same numbers, or use a plain integer"));
}

}  // namespace cubind
