#pragma once

#include <chrono>

#include "runtime/handles.h"

namespace cubind {

/// See `cubind_wait`.
Handle wait_at_most(Handle device_stream_or_event, std::chrono::milliseconds limit);

}  // namespace cubind
