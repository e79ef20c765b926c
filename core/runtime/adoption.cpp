#include "runtime/adoption.h"

#include <ranges>

namespace cubind {
namespace {

/// Says whether any holder gained an address.
template <class Adoptions>
bool adopt_each(const Adoptions& adoptions) {
  bool is_new = false;
  for (const Adoption& each : adoptions) {
    is_new = each.holder->adopt(each.claims, true) || is_new;
    if (each.source) is_new = each.holder->adopt(each.source->claims(each.from, each.to), true) || is_new;
  }
  return is_new;
}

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
    for (std::uint64_t run = 1; adopt_each(adoptions) && run < times; ++run) {
      // Owning too much is harmless, and this gets to the end of a long chain at once.
      if (run > kExactRuns) adopt_each(adoptions | std::views::reverse);
    }
  });
}

}  // namespace cubind
