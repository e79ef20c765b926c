#pragma once

#include <span>

#include "backend/backend.h"

namespace cubind {

struct AddressRange {
  Address address = 0;
  std::uint64_t size = 0;
};

/// How many bytes `read_back` gives for these ranges.
std::uint64_t read_back_size(std::span<const AddressRange> ranges);

/// The bytes of all the ranges at one moment, after all earlier work. Each range starts at a multiple of 8.
Bytes read_back(Backend& backend, std::span<const AddressRange> ranges);

}  // namespace cubind
