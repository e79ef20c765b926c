#pragma once

#include "runtime/memory/buffer.h"

namespace cubind {

/// A texture object, as a buffer with no elements whose address is the object's number. Modules, structs,
/// launches and graphs then own it just as they own memory.
BufferRef make_texture(const BufferRef& data, const Sampling& sampling);

}  // namespace cubind
