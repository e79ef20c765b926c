#pragma once

#include <cubind/runtime_types.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
