#pragma once

#include <cubind/thread.h>
