#pragma once

#include "description.h"

namespace cubind_cli {

/// Makes `description` hold for `other`'s target too, by dropping the types that differ there. Throws if a
/// kernel or a global differs.
void keep_what_agrees(Description& description, const Description& other);

}  // namespace cubind_cli
