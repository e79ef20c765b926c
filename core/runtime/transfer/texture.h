#pragma once

#include "runtime/memory/buffer.h"

namespace cubind {

/// A texture is a buffer with no elements, whose address is the texture object. So pointers, launches and
/// graphs keep it alive just as they do memory.
BufferRef make_texture(const BufferRef& data, const Sampling& sampling);

}  // namespace cubind
