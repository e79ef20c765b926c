#include "types/enums.h"

#include <map>

#include "types/numbers.h"
#include "types/pair_cache.h"
#include "types/refusal.h"

namespace cubind {
namespace {

/// One name's enumerator in each enum.
struct Namesakes {
  const Enumerator* host = nullptr;
  const Enumerator* other = nullptr;
};

/// Null for a name that several have once case and underscores are ignored.
using ByFoldedName = std::map<std::string, const Enumerator*>;

void add_folded(ByFoldedName& names, const Enumerator& enumerator) {
  const auto [entry, added] = names.try_emplace(fold_name(enumerator.name), &enumerator);
  if (!added) entry->second = nullptr;
}

std::vector<Namesakes> namesakes(const Type& host, const Type& other) {
  std::map<std::string_view, const Enumerator*> unmatched;
  for (const Enumerator& each : other.enumerators) unmatched.emplace(each.name, &each);
  std::vector<Namesakes> pairs;
  ByFoldedName hosts;
  for (const Enumerator& each : host.enumerators) {
    if (const auto exact = unmatched.extract(each.name)) {
      pairs.push_back({&each, exact.mapped()});
    } else {
      add_folded(hosts, each);
    }
  }
  ByFoldedName others;
  for (const auto& [name, each] : unmatched) add_folded(others, *each);
  for (const auto& [name, each] : hosts) {
    const Enumerator* alike = others[name];
    if (each != nullptr && alike != nullptr) pairs.push_back({each, alike});
  }
  return pairs;
}

/// As text, since the same bits are two numbers in a signed enum and an unsigned one.
std::string number_of(const Enumerator& enumerator, const Type& type) {
  return is_signed_integer(type.scalar) ? std::to_string(enumerator.value)
                                        : std::to_string(static_cast<std::uint64_t>(enumerator.value));
}

Namesakes first_contradiction(const Type& host, const Type& other) {
  for (const Namesakes& pair : namesakes(host, other)) {
    if (number_of(*pair.host, host) != number_of(*pair.other, other)) return pair;
  }
  return {};
}

}  // namespace

void check_enumerators(const Type& from, const Type& to) {
  const Type& host = from.is_host_enum ? from : to;
  const Type& other = from.is_host_enum ? to : from;
  const Namesakes found = remembered(host, other, [&] { return first_contradiction(host, other); });
  if (found.host == nullptr) return;
  throw Refusal(Status::TypeMismatch,
                cat("is ", spell(other), ", whose '", found.other->name, "' is ",
                    number_of(*found.other, other), ", but the host enum's '", found.host->name, "' is ",
                    number_of(*found.host, host), ". Give the two the same numbers, or use a plain integer"));
}

}  // namespace cubind
