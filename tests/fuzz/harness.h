#pragma once

#include <stdexcept>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "reflect/interface.h"

namespace cubind::fuzz {

/// One parser under test. `run` may refuse its input with an Error; anything else that it throws is a fault.
struct Harness {
  std::string_view name;
  void (*run)(ByteView input);
  std::vector<Bytes> (*seeds)();
};

extern const Harness kImage, kDwarf, kProgram, kPath, kTypeName, kScan, kValue;
inline constexpr const Harness* kHarnesses[] = {&kImage,    &kDwarf, &kProgram, &kPath,
                                                &kTypeName, &kScan,  &kValue};

/// Globals and kernels of every kind of type, as the compiler described them.
const Interface& sample_interface();

inline void require(bool condition, const char* otherwise) {
  if (!condition) throw std::logic_error(otherwise);
}

/// False if the action was refused.
template <class Action>
bool accepted(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.status() == Status::Internal) throw;
    return false;
  }
}

}  // namespace cubind::fuzz
