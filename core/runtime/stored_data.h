#pragma once

#include "runtime/device.h"

namespace cubind {

/// Ends a claim on a persistent name with a buffer or jagged array of that device, or with nothing for 0.
void store_data(Device& device, const std::string& name, Handle data);

}  // namespace cubind
