// Copies of ordinary host memory that take several pinned chunks, of which the last is partly used.
#include <algorithm>
#include <array>

#include "process.h"

namespace capi_test {
namespace {

/// As 64-bit numbers, just over the 8 MiB from which a download is staged too.
constexpr int64_t large_count = 1'050'001;

Handle longs(cubind_device device, const cubind_value& value) {
  return make(cubind_buffer_upload, device, &value, CUBIND_I64, 0);
}

/// Reads in parts too small to be staged, so that a fault of uploads cannot undo one of downloads.
bool holds(cubind_buffer buffer, const Longs& expected) {
  const int64_t any = -1, part = 500'000, count = std::ssize(expected);
  Handle flat = make(cubind_buffer_reshape, buffer, &any, 1);
  for (int64_t first = 0; first < count; first += part) {
    const int64_t length = std::min(part, count - first);
    if (read<int64_t>(make(cubind_buffer_slice, flat, 0, first, length, 1)) !=
        Longs(expected.data() + first, expected.data() + first + length))
      return false;
  }
  return info_of(buffer).count == expected.size();
}

TEST(LargeCopies, EachChunkGoesToItsOwnPlaceAndComesBackFromIt) {
  in_new_process({}, [] {
    const Longs numbers = counting<int64_t>(large_count);
    Handle buffer = longs(open(), many(numbers));
    EXPECT_GT(scripted::calls_to("cuMemcpyHtoDAsync"), 2U);
    EXPECT_TRUE(read<int64_t>(buffer) == numbers);
    EXPECT_GT(scripted::calls_to("cuMemcpyDtoHAsync"), 2U);
    EXPECT_TRUE(holds(buffer, numbers));
  });
}

TEST(LargeCopies, NumbersAreConvertedOnTheWayUpAndDown) {
  in_new_process({}, [] {
    Handle buffer = longs(open(), many(counting<int32_t>(large_count)));
    EXPECT_GT(scripted::calls_to("cuMemcpyHtoDAsync"), 2U);
    EXPECT_TRUE(holds(buffer, counting<int64_t>(large_count)));
    const Ints negative = counting<int32_t>(large_count, -1, -1);
    ok(cubind_buffer_write(buffer, many(negative).get(), 0));
    EXPECT_TRUE(read<int32_t>(buffer) == negative);
  });
}

TEST(LargeCopies, HostMemoryMayHaveGapsAndRunBackwards) {
  in_new_process({}, [] {
    Longs host = counting<int64_t>(2 * large_count);
    const int64_t stride = -16;
    const cubind_value even{
        .type = CUBIND_I64, .data = &host.back(), .shape = &large_count, .strides = &stride, .rank = 1};
    Handle buffer = longs(open(), even);
    EXPECT_TRUE(holds(buffer, counting<int64_t>(large_count, 2 * large_count, -2)));

    cubind_value odd = even;
    odd.data = &host.back() - 1;
    ok(cubind_buffer_read(buffer, &odd, 0));
    Longs doubled(host.size());
    int64_t* item = doubled.data();
    for (int64_t i = 0; i < large_count; ++i) item[2 * i] = item[2 * i + 1] = 2 * i + 2;
    EXPECT_TRUE(host == doubled);
  });
}

TEST(LargeCopies, AViewOnTheDeviceMayHaveGaps) {
  in_new_process({}, [] {
    // Whole rows are left out, since the scripted driver would be slow to copy single numbers.
    constexpr int64_t rows = 1050, width = 1001;
    const std::array<int64_t, 2> shape = {2 * rows, width};
    Handle buffer = make(cubind_buffer_zeros, open(), CUBIND_I64, shape.data(), 2, 0);
    Handle odd_rows = make(cubind_buffer_slice, buffer, 0, 1, rows, 2);
    const Longs numbers = counting<int64_t>(rows * width);
    ok(cubind_buffer_write(odd_rows, many(numbers).get(), 0));
    Longs expected(2 * rows * width);
    for (int64_t row = 0; row < rows; ++row)
      std::copy_n(numbers.data() + row * width, width, expected.data() + (2 * row + 1) * width);
    EXPECT_TRUE(holds(buffer, expected));
    EXPECT_TRUE(read<int64_t>(odd_rows) == numbers);
  });
}

void expect_transposed(int64_t rows, int64_t width) {
  const Ints host = counting<int32_t>(rows * width, 0);
  const std::array<int64_t, 2> shape = {rows, width}, strides = {4, 4 * rows};
  Handle buffer = longs(
      open(),
      {.type = CUBIND_I32, .data = host.data(), .shape = shape.data(), .strides = strides.data(), .rank = 2});
  Longs expected(rows * width);
  int64_t* item = expected.data();
  for (int64_t i = 0; i < rows * width; ++i) item[i] = i % width * rows + i / width;
  EXPECT_TRUE(holds(buffer, expected));
}

TEST(LargeCopies, ATransposeIsConvertedInRowsThatDoNotDivideAChunk) {
  in_new_process({}, [] { expect_transposed(601, 1001); });
}

TEST(LargeCopies, RowsThatAreLargerThanAChunkAreConvertedWhole) {
  in_new_process({}, [] { expect_transposed(2, 300'001); });
}

TEST(LargeCopies, MoreThanAllTheChunksHoldWaitsForThemInsteadOfPinningMore) {
  in_new_process({}, [] {
    {
      constexpr int copies = 11;
      Handle device = open(), module = module_of(device, "kernels");
      const Longs numbers = counting<int64_t>(large_count + copies);
      ok(launch(module, "stall", 1, {}));
      std::array<Handle, copies> buffers;
      for (int i = 0; i < copies; ++i)
        buffers[i] =
            longs(device, {.type = CUBIND_I64, .data = &numbers[i], .shape = &large_count, .rank = 1});
      for (int i = 0; i < copies; ++i)
        EXPECT_TRUE(holds(buffers[i], Longs(&numbers[i], &numbers[i] + large_count))) << i;
    }
    EXPECT_TRUE(holds_only());
  });
}

}  // namespace
}  // namespace capi_test
