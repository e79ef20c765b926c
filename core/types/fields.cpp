#include "types/fields.h"

#include <algorithm>
#include <map>

#include "types/agree.h"
#include "types/numbers.h"
#include "types/refusal.h"

namespace cubind {
namespace {

/// Whether the two lie in different members of one union.
bool exclusive(const Field& a, const Field& b) {
  return std::ranges::any_of(a.choices, [&](const Choice& mine) {
    return std::ranges::any_of(b.choices, [&](const Choice& other) {
      return mine.group == other.group && mine.member != other.member;
    });
  });
}

const Field* excluded_by(const Field& field, std::span<const Field* const> given) {
  if (field.choices.empty()) return nullptr;
  const auto found =
      std::ranges::find_if(given, [&](const Field* other) { return exclusive(field, *other); });
  return found == given.end() ? nullptr : *found;
}

void refuse_missing(const Type& record, std::span<const Field* const> given, const std::vector<bool>& seen) {
  std::vector<std::string> missing;
  bool in_union = false;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    if (seen[i] || excluded_by(record.fields[i], given) != nullptr) continue;
    missing.push_back(cat("'", record.fields[i].name, "'"));
    in_union = in_union || !record.fields[i].choices.empty();
  }
  if (missing.empty()) return;
  refuse(Status::TypeMismatch, record, "got no value for ", join(missing),
         in_union ? ". Give every field, and one member of each union" : ". Give every field");
}

/// Whether a field is named as the standard libraries name their private members. Users write `__pad` too, so
/// most reserved names count only in a library's own class.
bool is_librarys_own(const Field& field, const Type& record) {
  const std::string_view name = std::string_view(field.name).substr(field.name.rfind(':') + 1);
  const bool in_library = record.name.starts_with("std::") || record.name.starts_with("cuda::");
  return name.starts_with("_M_") ||
         (name.starts_with("__") && name.ends_with('_') && !name.ends_with("__")) ||
         (in_library && name.starts_with('_'));
}

/// Every library stores a span and a complex number in the order of their constructors' parameters.
bool has_known_order(const Type& record) {
  const std::string_view name = std::string_view(record.name).substr(0, record.name.find('<'));
  const std::string_view last = name.substr(name.rfind(':') + 1);
  return record.fields.size() < 2 || last == "span" || last == "complex" ||
         std::ranges::none_of(
             record.fields, [&](const Field& field) { return is_librarys_own(field, record); });
}

/// The enumerator that has a given name in each of two enums.
struct Namesakes {
  const Enumerator* from = nullptr;
  const Enumerator* to = nullptr;
};

/// The entry is null where several enumerators have the same name once case and underscores are ignored.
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

/// Values are compared as text, since the same bits mean different numbers in a signed and an unsigned enum.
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

const Field* find_field(const Type& record, std::string_view name, std::size_t likely) {
  if (likely < record.fields.size() && record.fields[likely].name == name) return &record.fields[likely];
  return find_named(record.fields, name);
}

const Field& require_field(const Type& record, std::string_view name) {
  if (const Field* field = find_field(record, name)) return *field;
  std::vector<std::string> known;
  known.reserve(record.fields.size());
  for (const Field& field : record.fields) known.push_back(field.name);
  throw Refusal(Status::TypeMismatch,
                cat("is ", spell(record), ", which has no field '", name, "'.", suggest(name, known)));
}

std::vector<const Field*> match_fields(const Type& record, std::span<const std::string_view> names) {
  std::vector<const Field*> given;
  given.reserve(names.size());
  std::vector<bool> seen(record.fields.size());
  for (const std::string_view name : names) {
    const bool in_order = given.size() < seen.size() && record.fields[given.size()].name == name;
    const Field& field = in_order ? record.fields[given.size()] : require_field(record, name);
    const auto index = static_cast<std::size_t>(&field - record.fields.data());
    if (seen[index]) refuse(Status::TypeMismatch, record, "got two values for '", field.name, "'");
    if (const Field* other = excluded_by(field, given)) {
      refuse(Status::TypeMismatch, record, "got both '", other->name, "' and '", field.name,
             "'. A union takes one member");
    }
    seen[index] = true;
    given.push_back(&field);
  }
  if (given.size() != seen.size()) refuse_missing(record, given, seen);
  return given;
}

std::vector<const Field*> positional_fields(const Type& record) {
  if (!has_known_order(record)) {
    refuse(Status::TypeMismatch, record,
           "got values by position, and the order of its members is the library's own. Pass a struct of "
           "yours, and make it from that in the kernel");
  }
  std::vector<const Field*> fields;
  for (const Field& field : record.fields) {
    if (excluded_by(field, fields) == nullptr) fields.push_back(&field);
  }
  return fields;
}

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
