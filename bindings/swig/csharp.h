#pragma once

// The native half of csharp/Marshalling.cs. Lists cross as arrays of 64-bit words that start with a count.

#include <bit>
#include <cstring>

#include "owned.h"
#include "version.h"

namespace cubind_swig {

inline void (*raise_error)(cubind_status status, const char* message) = nullptr;
inline void (*unpin)(std::int64_t pin) = nullptr;

inline void convert(const std::int64_t* words, Numbers& numbers) {
  numbers.assign(words + 1, words + 1 + words[0]);
}

inline void convert(const std::int64_t* words, Texts& texts) {
  const char* text = reinterpret_cast<const char*>(words + 1);
  for (std::int64_t i = 0; i < words[0]; ++i) text += texts.strings.emplace_back(text).size() + 1;
}

template <class Struct>
void convert(const std::int64_t* words, List<Struct>& list) {
  for (std::int64_t i = 1; i <= words[0]; ++i) list.add(std::bit_cast<Struct*>(words[i]));
}

inline void convert(const std::int64_t* words, Blob& blob) {
  blob.data = {std::bit_cast<const void*>(words[0]), [pin = words[2]](const void*) { unpin(pin); }};
  blob.bytes = static_cast<std::uint64_t>(words[1]);
}

/// What a call gives back, which C# reads before this thread's next call.
inline thread_local Numbers results;

template <class Item>
void add_result(Item item) {
  std::memcpy(&results.emplace_back(), &item, sizeof item);
}

template <class Item>
std::int64_t* to_csharp(const Item* items, std::size_t count) {
  if (items == nullptr) count = 0;
  results.assign(1, static_cast<std::int64_t>(count));
  for (std::size_t i = 0; i < count; ++i) add_result(items[i]);
  return results.data();
}

}  // namespace cubind_swig

extern "C" SWIGEXPORT void cubind_swig_connect(decltype(cubind_swig::raise_error) raise_error,
                                               decltype(cubind_swig::unpin) unpin) {
  cubind_swig::raise_error = raise_error;
  cubind_swig::unpin = unpin;
}

extern "C" SWIGEXPORT const char* cubind_swig_version_fault() { return cubind_swig::version_fault(); }
