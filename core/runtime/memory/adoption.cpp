#include "runtime/memory/adoption.h"

#include <ranges>

namespace cubind {
namespace {

/// The adoptions of one replay, while no holder lets go of anything.
class Handovers {
 public:
  /// Says whether any holder gained an address.
  template <class Adoptions>
  bool adopt_each(const Adoptions& adoptions) {
    bool is_new = false;
    for (const Adoption& each : adoptions) {
      is_new = each.holder->adopt(each.claims, true) || is_new;
      if (each.source) is_new = each.holder->adopt(claims_of_source(each), true) || is_new;
    }
    return is_new;
  }

 private:
  /// Of many copies between two holders, only the first takes all that the source has.
  Claims claims_of_source(const Adoption& copy) {
    const std::uint64_t version = copy.source->version();
    const auto [entry, is_first] = taken_.try_emplace({copy.holder.get(), copy.source.get()}, version);
    return is_first || std::exchange(entry->second, version) != version
               ? copy.source->claims(copy.from, copy.to)
               : copy.source->claims_again(copy.from, copy.to);
  }

  std::map<std::pair<const Holder*, const Holder*>, std::uint64_t> taken_;
};

}  // namespace

void replay_and_adopt(const std::function<void()>& replay, std::span<const Adoption> adoptions,
                      std::uint64_t times) {
  // A read-back would show the end of the replay, while the adoptions are still at its middle.
  Holder::Pause pause;
  for (const Adoption& each : adoptions) {
    pause.add(*each.holder);
    if (each.source) pause.add(*each.source);
  }
  write_and_adopt(replay, [&] {
    // Each run can take a pointer one copy further.
    constexpr std::uint64_t kExactRuns = 4;
    Handovers handovers;
    for (std::uint64_t run = 1; handovers.adopt_each(adoptions) && run < times; ++run) {
      // Owning too much is harmless, and this gets to the end of a long chain at once.
      if (run > kExactRuns) handovers.adopt_each(adoptions | std::views::reverse);
    }
  });
}

}  // namespace cubind
