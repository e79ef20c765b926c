#pragma once

// Stands in for glibc's, because NVRTC's 64-bit integers are long long, and overloads can tell.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
