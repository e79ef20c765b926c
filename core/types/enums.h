#pragma once

#include "types/type.h"

namespace cubind {

/// Refuses a host enum that gives one of the other enum's names another number. Names meet as those of fields
/// do. Either of the two may be the host's.
void check_enumerators(const Type& from, const Type& to);

}  // namespace cubind
