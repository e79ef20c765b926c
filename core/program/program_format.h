#pragma once

#include <memory>

#include "program/program.h"

namespace cubind {

// A whole Program with its types as bytes: for the cache, for saving and for pickling.
// The bytes are a signature, a version, a checksum of the rest, and the images with their interfaces.
// Format 2 adds to format 1 what each kernel can store. Both are read, and the first leaves that unknown.

Bytes serialize(const Program& program);

/// Whether the bytes start as a serialized Program does.
bool is_serialized_program(ByteView bytes);

/// Checks all that it reads: throws BadImage for damage, and Unsupported for a newer format.
std::shared_ptr<const Program> deserialize(ByteView bytes);

}  // namespace cubind
