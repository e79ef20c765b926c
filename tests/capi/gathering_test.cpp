// Many small pieces travel in few allocations and copies.
#include "fixture.h"

namespace capi_test {
namespace {

CAPI_SUITE(Gathering);

constexpr cubind_source params_source{.path = "samples/kernels/prebuilt.cu"};

cubind_status update(cubind_module module, const std::vector<Value>& values) {
  return cubind_module_update(module, plain(values).data(), values.size(), 0);
}

Floats params_of(cubind_module module) {
  const Value all = many(Floats(8));
  ok(cubind_symbol_read(make(cubind_module_symbol, module, "params"), all.get(), 0));
  const auto* first = static_cast<const float*>(all.data);
  return {first, first + 8};
}

TEST_P(Gathering, AnUpdateSendsAdjacentBytesAsOneCopyWhateverTheirOrderAndTypes) {
  Handle module = load(params_source);
  const cubind_statistics before = statistics();
  ok(update(module,
            {one(4.0F).named("params[3]"), one(1).named("params[0]"),
             many(Floats{5, 6, 7, 8}).named("params[4:8]"), many(Doubles{2, 3}).named("params[1:3]")}));
  EXPECT_EQ(statistics().uploads - before.uploads, 1U);
  EXPECT_EQ(statistics().bytes_uploaded - before.bytes_uploaded, 8 * sizeof(float));
  EXPECT_EQ(params_of(module), (Floats{1, 2, 3, 4, 5, 6, 7, 8}));
}

TEST_P(Gathering, AnUpdateLeavesAGapAloneAndTheLaterOfTwoValuesWins) {
  Handle module = load(params_source);
  ok(write(module, "params", many(Floats(8, 9))));
  const cubind_statistics before = statistics();
  ok(update(module, {one(-1.0F).named("params[1]"), one(4.0F).named("params[3]"),
                     many(Floats{1, 2}).named("params[0:2]"), one(5.0F).named("params[4]")}));
  EXPECT_EQ(statistics().uploads - before.uploads, 2U);
  EXPECT_EQ(params_of(module), (Floats{1, 2, 9, 4, 5, 9, 9, 9}));
}

TEST_P(Gathering, ThousandsOfDeepStructsTakeTwoAllocationsAndAFewCopies) {
  constexpr int64_t count = 2000;
  std::vector<Value> structs;
  structs.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    structs.push_back(
        tuple({many(counting<float>(1, i)), many(counting<float>(2, i)), many(counting<float>(3, i))}));
  }
  Handle type = make(cubind_type_find, load({.path = "samples/kernels/structs.cu"}), "Results");
  const cubind_statistics before = statistics();
  Handle buffer = upload(list(structs), type);
  EXPECT_LE(statistics().allocations - before.allocations, 2U);
  EXPECT_LE(statistics().uploads - before.uploads, 8U);
  for (const int64_t i : {int64_t{0}, count / 2, count - 1}) {
    Handle element = make(cubind_buffer_index, buffer, 0, i);
    EXPECT_EQ(read<float>(follow(make(cubind_buffer_field, element, "A"))), counting<float>(1, i));
    EXPECT_EQ(read<float>(follow(make(cubind_buffer_field, element, "C"))), counting<float>(3, i));
  }
}

TEST_P(Gathering, ThousandsOfRowsAppendedOneByOneTakeAFewAllocationsAndCopies) {
  // About 5 MiB, which is more than is gathered at a time.
  constexpr int64_t count = 5000;
  const auto row = [](int64_t i) { return counting<int32_t>(250 + i % 7, 1000 * i); };
  const cubind_statistics before = statistics();
  Handle rows = make(cubind_jagged_create, device(), CUBIND_I32);
  for (int64_t i = 0; i < count; ++i) ok(cubind_jagged_append(rows, many(row(i)).get(), 1));
  Handle pointers = make(cubind_jagged_pointers, rows);
  EXPECT_LE(statistics().allocations - before.allocations, 8U);
  EXPECT_LE(statistics().uploads - before.uploads, 16U);
  for (const int64_t i : {int64_t{0}, count / 2, count - 1})
    EXPECT_EQ(read<int32_t>(follow(make(cubind_buffer_index, pointers, 0, i))), row(i));
}

}  // namespace
}  // namespace capi_test
