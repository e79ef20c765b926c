#pragma once

#include <cuda_bf16.h>

// clang-format off
#include <cubind/enter_library.h>
#define __CUBIND_SMALL_C_LIBRARY
#include_next <cuda_fp8.h>
#undef __CUBIND_SMALL_C_LIBRARY
#include <cubind/leave_library.h>
// clang-format on
