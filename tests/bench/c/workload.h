#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <stdexcept>
#include <string>

namespace bench {

/// Mirrored in with_c.py. What follows it mirrors workload.py.
struct Workload {
  const char* device;
  const char* source;
  const void* cubin;
  int64_t count;         ///< Of steps, words, rows or structs.
  const int32_t* words;  ///< 0, 1, 2, ...
  int32_t* scratch;      ///< As long as `words`.
};

/// Does the work once, checks the result, and returns the seconds that the work took.
using Round = std::function<double()>;
using Contenders = std::map<std::string, std::function<Round(const Workload&)>>;

Contenders bare_contenders();
Contenders cubind_contenders();

constexpr int32_t threads = 32, offset = 7;
constexpr int64_t seed = 6;
constexpr float dt = 0.5, gain = 0.25, a_value = 1, b_value = 2;
/// What a step adds to `x`: alone, and on average while a constant alternates between ones and twos.
constexpr float plain_step = 2, constant_step = 5;
constexpr double constants[2][8] = {{1, 1, 1, 1, 1, 1, 1, 1}, {2, 2, 2, 2, 2, 2, 2, 2}};

constexpr int64_t allocation_bytes = 1 << 20;
/// The gap keeps a contender from copying all the rows as one block.
constexpr int64_t row_length = 256, row_stride = 264, span_length = 4;

template <typename Work>
double seconds(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline void expect(bool is_right) {
  if (!is_right) throw std::runtime_error("wrong result");
}

inline void expect_all(std::span<const float> x, float value) {
  expect(std::ranges::all_of(x, [&](float item) { return item == value; }));
}

inline void expect_sums(std::span<const int64_t> sums, int64_t length) {
  int64_t first = 0;
  for (int64_t sum : sums) {
    expect(sum == length * first + length * (length - 1) / 2);
    first += row_stride;
  }
}

/// Checks a transfer that `download` completes. That costs more than a round, and so is done once.
template <typename Download>
void expect_words_once(const Workload& work, bool& checked, Download download) {
  if (checked) return;
  checked = true;
  std::fill_n(work.scratch, work.count, -1);
  download();
  expect(std::equal(work.words, work.words + work.count, work.scratch));
}

}  // namespace bench
