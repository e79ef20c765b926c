#pragma once

#include <string_view>

#include "reflect/interface.h"

namespace cubind {

// Names leave through an API whose text is UTF-8, and the compilers make no others. Paths and logs may be in
// any encoding, and are not names. Both throw BadImage.

void check_name(std::string_view name);
/// Every name in it, those of all the types that it reaches included.
void check_names(const Interface& interface);

}  // namespace cubind
