#include "runtime/adoption.h"

#include <set>

namespace cubind {
namespace {

void add_with_no_slots(Claims& all, const Claims& more) {
  for (const Claim& claim : more.buffers) all.buffers.push_back({0, claim.buffer});
  all.allocations.insert(all.allocations.end(), more.allocations.begin(), more.allocations.end());
  all.unaligned = all.unaligned || more.unaligned;
}

}  // namespace

ReplayedAdoptions::ReplayedAdoptions(std::span<const Adoption> adoptions) : adoptions_(adoptions) {
  std::map<Holder*, std::set<Holder*>> sources;
  std::map<Holder*, Claims> offered;
  for (const Adoption& each : adoptions) {
    if (!each.source) continue;
    sources[each.holder.get()].insert(each.source.get());
    if (!offered.contains(each.source.get())) offered[each.source.get()] = each.source->claims({}, 0);
    // Its first adoption may sweep, and must then know where pointers can lie.
    copied_[each.holder.get()].unaligned |= each.claims.unaligned;
  }
  for (const Adoption& each : adoptions) {
    if (const auto found = offered.find(each.holder.get()); found != offered.end())
      add_with_no_slots(found->second, each.claims);
  }
  for (auto& [holder, claims] : copied_) {
    std::set<Holder*> seen;
    for (std::vector<Holder*> waiting{holder}; !waiting.empty();) {
      const std::set<Holder*>& direct = sources[waiting.back()];
      waiting.pop_back();
      for (Holder* source : direct) {
        if (!seen.insert(source).second) continue;
        add_with_no_slots(claims, offered[source]);
        waiting.push_back(source);
      }
    }
  }
}

void ReplayedAdoptions::adopt() const {
  for (const auto& [holder, claims] : copied_) holder->adopt(claims, true);
  for (const Adoption& each : adoptions_) {
    each.holder->adopt(each.claims, true);
    if (each.source) each.holder->adopt(each.source->views_in(each.from, each.to), true);
  }
}

}  // namespace cubind
