#pragma once

#include <cubind/half_math.h>

// clang-format off
#include <cubind/enter_library.h>
#define __CUBIND_SMALL_C_LIBRARY
#include_next <cuda_fp16.h>
#undef __CUBIND_SMALL_C_LIBRARY
#include <cubind/leave_library.h>
// clang-format on

__CUBIND_HALF_MATH(__half, __half, __half2)
