#pragma once

#include <memory>

#include "program/program.h"

namespace cubind {

// A Program as bytes, for the cache, for saving and for pickling: a signature, a version, a checksum of the
// rest, and each image with its interface. Every released format must stay readable, and nothing read is
// trusted. Format 2 added what each kernel can store, which a format 1 file leaves unknown.

Bytes serialize(const Program& program);

/// Whether the bytes start as a serialized Program does.
bool is_serialized_program(ByteView bytes);

/// Throws BadImage for damage, and Unsupported for a newer format.
std::shared_ptr<const Program> deserialize(ByteView bytes);

}  // namespace cubind
