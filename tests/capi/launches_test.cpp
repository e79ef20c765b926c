// Configurations, bound launches and graphs.
#include "counter.h"
#include "fixture.h"

namespace capi_test {
namespace {

CAPI_SUITE(Launches);

TEST_P(Launches, ArgumentsGoByPositionAndThenByName) {
  Handle module = load(counter_source), out = zeros(CUBIND_I32, 1);
  ok(launch(module, "add", 1, {one(1).named("value"), pointer_to(out).named("out")}));
  ok(launch(module, "add", 1, {pointer_to(out), one(10).named("value")}));
  EXPECT_TRUE(refused(launch(module, "add", 1, {pointer_to(out), one(100).named("valeu")}),
                      CUBIND_TYPE_MISMATCH, {"valeu"}));
  EXPECT_EQ(read<int32_t>(out), Ints{11});
}

TEST_P(Launches, OverCountsThreadsAndNoneIsNoLaunch) {
  Handle kernel = make(cubind_module_kernel, load(counter_source), "add"), out = zeros(CUBIND_I32, 12);
  ok(launch(kernel, {.flags = CUBIND_LAUNCH_OVER, .grid = {7}, .block = {4}}, {pointer_to(out), one(1)}));
  ok(launch(kernel, {.flags = CUBIND_LAUNCH_OVER}, {pointer_to(out), one(5)}));
  EXPECT_EQ(read<int32_t>(out), (Ints{1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0}));
}

TEST_P(Launches, ABlockBeyondTheLimitIsRefused) {
  EXPECT_TRUE(
      refused(launch(load(counter_source), "add", 2048, {pointer_to(zeros(CUBIND_I32, 2048)), one(1)}),
              CUBIND_INVALID_ARGUMENT, {"add", "1024"}));
}

TEST_P(Launches, AnOverrideLastsForOneCall) {
  Handle out = zeros(CUBIND_I32, 1);
  Handle step =
      bind(make(cubind_module_kernel, load(counter_source), "add"), threads(1), {pointer_to(out), one(1)});
  ok(cubind_launch_run_with(step, one(100).named("value").get(), 1));
  ok(cubind_launch_run(step));
  EXPECT_EQ(read<int32_t>(out), Ints{101});
}

TEST_P(Launches, WideNumbersAreNarrowedToTheParameters) {
  Handle out = zeros(CUBIND_F64, 1);
  ok(launch(load(counter_source), "mix", 1,
            {pointer_to(out), one(int64_t{-3}), one(0.5), one(40), one(true, CUBIND_BOOL)}));
  EXPECT_EQ(read<double>(out), Doubles{38.5});
}

TEST_P(Launches, AGraphReplaysWritesFillsLaunchesAndCopiesInOrder) {
  Handle module = load(counter_source), out = zeros(CUBIND_I32, 1);
  Handle graph = make(cubind_graph_begin, device());
  {
    Handle scratch = zeros(CUBIND_I32, 1);
    ok(cubind_buffer_fill(scratch, one(100).get(), 0));
    ok(write(module, "amount", one(20)));
    ok(launch(module, "add_amount", 1, {pointer_to(scratch)}));
    ok(write(module, "amount", one(3)));
    ok(launch(module, "add_amount", 1, {pointer_to(scratch)}));
    ok(cubind_buffer_copy(out, scratch, 0));
  }
  ok(cubind_graph_end(graph));
  EXPECT_EQ(read<int32_t>(out), Ints{0});
  EXPECT_EQ(read<int32_t>(module, "amount"), 0);

  module.release();
  ok(cubind_graph_launch(graph, 2, 0));
  EXPECT_EQ(read<int32_t>(out), Ints{123});
}

TEST_P(Launches, AGraphSeesSymbolsWrittenBetweenReplays) {
  Handle module = load(counter_source), out = zeros(CUBIND_I32, 1);
  Handle graph = make(cubind_graph_begin, device());
  ok(launch(module, "add_amount", 1, {pointer_to(out)}));
  ok(cubind_graph_end(graph));
  ok(write(module, "amount", one(1)));
  ok(cubind_graph_launch(graph, 3, 0));
  ok(write(module, "amount", one(10)));
  ok(cubind_graph_launch(graph, 2, make(cubind_stream_create, device())));
  EXPECT_EQ(read<int32_t>(out), Ints{23});
}

TEST_P(Launches, ARecordingRefusesReadsUntilItIsAbandoned) {
  Handle out = zeros(CUBIND_I32, 1);
  Handle graph = make(cubind_graph_begin, device());
  ok(cubind_buffer_fill(out, one(1).get(), 0));
  EXPECT_TRUE(refused(cubind_buffer_read(out, many(Ints{0}).get(), 0), CUBIND_INVALID_ARGUMENT, {"record"}));
  EXPECT_TRUE(refused(cubind_device_synchronize(device()), CUBIND_INVALID_ARGUMENT, {"record"}));
  graph.release();
  EXPECT_EQ(read<int32_t>(out), Ints{0});
}

}  // namespace
}  // namespace capi_test
