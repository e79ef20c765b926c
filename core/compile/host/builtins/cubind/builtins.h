#pragma once

// What NVRTC declares without an #include. Every compile parses these files, so they include no system
// header: that would cost time, and take names such as `index` and `time` that are free on a GPU.

#include <cubind/atomics.h>
#include <cubind/barriers.h>
#include <cubind/entries.h>
#include <cubind/faults.h>
#include <cubind/intrinsics.h>
#include <cubind/keywords.h>
#include <cubind/math.h>
#include <cubind/rounding.h>
#include <cubind/special_math.h>
#include <cubind/system.h>
#include <cubind/textures.h>
#include <cubind/vectors.h>
#include <cubind/warp.h>
