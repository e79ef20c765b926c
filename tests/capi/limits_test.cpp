// Host data that is very long, or has no end.
#include <cstddef>

#include "counter.h"
#include "fixture.h"

namespace capi_test {
namespace {

CAPI_SUITE(Limits);

#ifdef __SANITIZE_ADDRESS__
// That build is many times slower, and its frames are so large that recursion would still overflow the stack.
constexpr int32_t kCount = 50'000;
#else
constexpr int32_t kCount = 1'000'000;
#endif

TEST_P(Limits, AListOfAMillionNodesGoesUpAndComesBack) {
  struct Link {
    int32_t value;
    cubind_value next;
  };
  Handle link =
      struct_type({{"value", CUBIND_I32, 0}, {"next", CUBIND_VALUE, offsetof(Link, next)}}, sizeof(Link));
  const cubind_buffer null = 0;
  cubind_value head{CUBIND_BUFFER, &null};
  std::vector<Link> links(kCount);
  for (int32_t i = kCount; i-- > 0; head = {link, &links[i]}) links[i] = {i, head};
  Handle node = make(cubind_type_find, load(counter_source), "Node");
  Handle snapshot = make(cubind_snapshot_take, make(cubind_buffer_upload, device(), &head, node, 0), 1, 0);

  int32_t count = 0;
  cubind_value at{};
  for (ok(cubind_snapshot_root(snapshot, &at)); at.type != CUBIND_BUFFER; ++count) {
    ASSERT_EQ(*static_cast<const int32_t*>(at.data), count);
    ok(cubind_snapshot_follow(snapshot, static_cast<const char*>(at.data) + 8, &at));
  }
  EXPECT_EQ(count, kCount);
}

TEST_P(Limits, AValueThatContainsItselfIsRefused) {
  Handle node = make(cubind_type_find, load(counter_source), "Node"), buffer;
  const auto upload_as = [&](const cubind_value& value, cubind_type type) {
    return cubind_buffer_upload(device(), &value, type, 0, buffer.out());
  };
  const int64_t length = 1;
  const cubind_value wrapper{CUBIND_VALUE, &wrapper};
  const cubind_value list{CUBIND_VALUE, &list, &length, nullptr, nullptr, 1};
  const cubind_value record{CUBIND_VALUE, &record, &length, nullptr, "value", 1, CUBIND_VALUE_RECORD};
  EXPECT_TRUE(refused(upload_as(wrapper, CUBIND_I32), CUBIND_INVALID_ARGUMENT, {"itself"}));
  EXPECT_TRUE(refused(upload_as(list, CUBIND_I32), CUBIND_INVALID_ARGUMENT, {"limit of 32"}));
  EXPECT_TRUE(refused(upload_as(record, node), CUBIND_TYPE_MISMATCH, {"'next'"}));
}

}  // namespace
}  // namespace capi_test
