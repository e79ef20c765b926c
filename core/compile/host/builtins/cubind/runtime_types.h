#pragma once

// All that a kernel can use of the runtime API.
#if __has_include(<driver_types.h>)
#include <device_types.h>
#include <driver_types.h>
#include <library_types.h>
#endif
