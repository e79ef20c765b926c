#pragma once

// The rest of what NVRTC declares without an #include: std::move, placement new, cudaError_t and the like.

#include <cubind/runtime_types.h>

#include <initializer_list>
#include <new>
#include <utility>
