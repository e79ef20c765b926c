// The helper threads of a large copy. A meeting in the driver shows that they run, and makes them overlap.
#include <cstring>

#include "../scripted/script.h"
#include "fixture.h"

namespace capi_test {
namespace {

// A copy gets a thread for every two of its 2 MiB chunks, and all copies share 32 chunks.
constexpr int64_t per_chunk = (2 << 20) / sizeof(int64_t);
constexpr int64_t count = 6 * per_chunk + 1;
constexpr int threads_per_copy = 3;
constexpr int all_chunks = 32;

cubind_value longs_at(const int64_t* first) {
  return {.type = CUBIND_I64, .data = first, .shape = &count, .rank = 1};
}

class CopierThreads : public OnDevice {
 protected:
  void TearDown() override {
    scripted::heal();
    OnDevice::TearDown();
    EXPECT_EQ(scripted::misuses(), std::vector<std::string>());
    EXPECT_LE(scripted::census().staging_bytes, 80U << 20);
  }

  /// From 1, with some to spare.
  static const Longs& numbers() {
    static const Longs all = counting<int64_t>(count + 100);
    return all;
  }
  static bool are_numbers(const Longs& items, int from = 0) {
    return std::memcmp(items.data(), &numbers()[from], count * sizeof(int64_t)) == 0;
  }
};
INSTANTIATE_TEST_SUITE_P(, CopierThreads, testing::Values("cuda"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(CopierThreads, ShareAConversionAndADownload) {
  scripted::plan_meeting("cuMemcpyHtoDAsync", threads_per_copy);
  Handle buffer = upload(many(counting<int32_t>(count)), CUBIND_I64);
  EXPECT_TRUE(scripted::has_met());
  scripted::plan_meeting("cuMemcpyDtoHAsync", threads_per_copy);
  EXPECT_TRUE(are_numbers(read<int64_t>(buffer)));
  EXPECT_TRUE(scripted::has_met());
}

TEST_P(CopierThreads, OfManyCallersTakeTurnsWhenEveryChunkIsInUse) {
  scripted::plan_meeting("cuMemcpyHtoDAsync", all_chunks);
  on_threads(all_chunks / threads_per_copy + 1, [&](int i) {
    Handle stream = i % 2 != 0 ? make(cubind_stream_create, device()) : Handle();
    const cubind_value from = longs_at(&numbers()[i]);
    EXPECT_TRUE(are_numbers(read<int64_t>(make(cubind_buffer_upload, device(), &from, 0, stream)), i)) << i;
  });
  EXPECT_TRUE(scripted::has_met());
}

TEST_P(CopierThreads, ReportTheFirstRefusedElementAndLeaveTheBufferAlone) {
  const cubind_value good = longs_at(numbers().data());
  Handle buffer = make(cubind_buffer_upload, device(), &good, 0, 0);
  // The first chunk is good. In the other two that are under way, each thread finds a number that is too
  // large.
  constexpr int64_t first_bad = per_chunk + 1000;
  Longs items(count);
  items[first_bad] = items[2 * per_chunk] = items.back() = -1;
  const Value bad = many(std::move(items), CUBIND_U64);
  const std::string place = "[" + std::to_string(first_bad) + "]";
  for (int round = 0; round < 4; ++round) {
    // A chunk's event is recorded when it is given back, filled or not.
    scripted::plan_meeting("cuEventRecord", threads_per_copy);
    EXPECT_TRUE(refused(cubind_buffer_write(buffer, bad.get(), 0), CUBIND_BAD_VALUE, {place.c_str()}));
    ASSERT_TRUE(scripted::has_met());
  }
  EXPECT_TRUE(are_numbers(read<int64_t>(buffer)));
}

/// Fails single calls to `function`, whichever thread makes them, and then all but the first.
void expect_failures_reported(const char* function, const std::function<cubind_status()>& copy) {
  for (const scripted::Failure& failure :
       {scripted::Failure{.call = 1}, {.call = 2}, {.call = 3}, {.call = 5}, {.call = 2, .lasting = true}}) {
    SCOPED_TRACE(testing::Message() << function << ", call " << failure.call);
    scripted::plan({.call = failure.call, .lasting = failure.lasting, .function = function});
    scripted::plan_meeting(function, threads_per_copy);
    EXPECT_TRUE(refused(copy(), CUBIND_DRIVER_ERROR, {"a scripted failure"}));
    EXPECT_EQ(scripted::heal(), function);
    ASSERT_TRUE(scripted::has_met());
  }
}

TEST_P(CopierThreads, ReportAFailureOfTheDriverInMidCopyAndWorkAfterIt) {
  Handle buffer = zeros(CUBIND_I64, count);
  Longs back(count);
  const cubind_value from = longs_at(numbers().data()), to = longs_at(back.data());
  const auto up = [&] { return cubind_buffer_write(buffer, &from, 0); };
  const auto down = [&] { return cubind_buffer_read(buffer, &to, 0); };
  expect_failures_reported("cuMemcpyHtoDAsync", up);
  expect_failures_reported("cuMemcpyDtoHAsync", down);
  ok(up());
  ok(down());
  EXPECT_TRUE(are_numbers(back));
}

}  // namespace
}  // namespace capi_test
