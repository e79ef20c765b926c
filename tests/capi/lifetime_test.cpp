// Ownership, order, threads and the end of the process.
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "counter.h"
#include "fixture.h"

namespace capi_test {
namespace {

CAPI_SUITE(Lifetime);

TEST_P(Lifetime, EachLaunchSeesTheConstantWrittenBeforeIt) {
  Handle module = load(counter_source), other = load(counter_source);
  Handle first = zeros(CUBIND_I32, 1), second = zeros(CUBIND_I32, 1);
  ok(write(other, "amount", one(11)));
  ok(write(module, "amount", one(3)));
  ok(launch(module, "add_amount", 1, {pointer_to(first)}));
  ok(write(module, "amount", one(7)));
  ok(launch(module, "add_amount", 1, {pointer_to(second)}));
  EXPECT_EQ(read<int32_t>(first), Ints{3});
  EXPECT_EQ(read<int32_t>(second), Ints{7});
  EXPECT_EQ(read<int32_t>(other, "amount"), 11);
}

TEST_P(Lifetime, ManyWritesWithNoWaitBetweenThemAllArrive) {
  constexpr int32_t count = 30000;
  Handle module = load(counter_source), out = zeros(CUBIND_I32, 1);
  Handle amount = make(cubind_module_symbol, module, "amount");
  Handle step = bind(make(cubind_module_kernel, module, "add_amount"), threads(1), {pointer_to(out)});
  for (int32_t i = 1; i <= count; ++i) {
    cubind_value value{CUBIND_I32, &i};
    ok(cubind_symbol_write(amount, &value, 0));
    ok(cubind_launch_run(step));
  }
  EXPECT_EQ(read<int32_t>(out), Ints{count * (count + 1) / 2});
}

TEST_P(Lifetime, ANewThreadMayBeginWithALaunch) {
  Handle kernel = make(cubind_module_kernel, load(counter_source), "add");
  Handle out = zeros(CUBIND_I32, 16);
  std::vector<Handle> slots(16);
  Ints statuses(16, -1), expected(16);
  {
    std::vector<std::jthread> workers(16);
    for (int i = 0; i < 16; ++i) {
      slots[i] = make(cubind_buffer_slice, out, 0, i, 1, 1);
      expected[i] = 100 + i;
      workers[i] = std::jthread(
          [&, i] { statuses[i] = launch(kernel, threads(1), {pointer_to(slots[i]), one(100 + i)}); });
    }
  }
  EXPECT_EQ(statuses, Ints(16, CUBIND_OK));
  EXPECT_EQ(read<int32_t>(out), expected);
}

TEST_P(Lifetime, AKernelKeepsItsModuleAndWhatIsBoundToIt) {
  Handle module = load(counter_source);
  Handle kernel = make(cubind_module_kernel, module, "put_data");
  ok(cubind_symbol_bind(make(cubind_module_symbol, module, "data"), upload(many(Ints{1, 2, 3}))));
  module.release();
  Handle reusing_freed_memory = upload(many(Ints{9, 9, 9}));
  Handle out = zeros(CUBIND_I32, 3);
  ok(launch(kernel, threads(3), {pointer_to(out)}));
  EXPECT_EQ(read<int32_t>(out), (Ints{1, 2, 3}));
}

TEST_P(Lifetime, UnbindingLetsGoOfTheBuffer) {
  Handle symbol = make(cubind_module_symbol, load(counter_source), "data");
  uint64_t before = statistics().bytes_in_use;
  ok(cubind_symbol_bind(symbol, zeros(CUBIND_I32, 1000)));
  EXPECT_GE(statistics().bytes_in_use, before + 4000);
  ok(cubind_symbol_bind(symbol, 0));
  EXPECT_EQ(statistics().bytes_in_use, before);
}

TEST_P(Lifetime, MemoryIsNotReusedWhileAnotherStreamReadsIt) {
  Handle kernel = make(cubind_module_kernel, load(counter_source), "copy_late");
  Handle a = make(cubind_stream_create, device()), b = make(cubind_stream_create, device());
  Handle out = zeros(CUBIND_I32, 1), in = upload(many(Ints{42}));
  ok(launch(kernel, threads(1, b), {pointer_to(out), pointer_to(in), one(300000)}));
  in.release();
  int64_t count = 1;
  Handle next = make(cubind_buffer_empty, device(), CUBIND_I32, &count, 1, a);
  ok(cubind_buffer_fill(next, one(-1).get(), a));
  EXPECT_EQ(read<int32_t>(out), Ints{42});
}

TEST_P(Lifetime, AnEventOrdersTwoStreams) {
  Handle module = load(counter_source);
  Handle a = make(cubind_stream_create, device()), b = make(cubind_stream_create, device());
  Handle out = zeros(CUBIND_I32, 1), in = upload(many(Ints{42}));
  Handle start = make(cubind_event_create, device(), a);
  ok(launch(make(cubind_module_kernel, module, "copy_late"), threads(1, a),
            {pointer_to(out), pointer_to(in), one(300000)}));
  Handle end = make(cubind_event_create, device(), a);
  ok(cubind_stream_wait(b, end));
  ok(launch(make(cubind_module_kernel, module, "add"), threads(1, b), {pointer_to(out), one(1)}));
  ok(cubind_stream_synchronize(b));

  uint32_t done = 0;
  double seconds = 0;
  ok(cubind_event_is_done(end, &done));
  ok(cubind_event_elapsed(start, end, &seconds));
  EXPECT_TRUE(done);
  EXPECT_GT(seconds, 0);
  EXPECT_EQ(read<int32_t>(out), Ints{43});
}

// Made before the library's own state, and so destroyed after it.
Handle released_at_exit;

// These run in a new process, since a forked one cannot use the GPU.

TEST_P(Lifetime, AProcessMayExitWithLiveObjectsAndReleaseThemAsItDoes) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto exit_busy = [&] {
    Handle module = load(counter_source), stream = make(cubind_stream_create, device());
    released_at_exit = zeros(CUBIND_I32, 1);
    ok(cubind_symbol_bind(make(cubind_module_symbol, module, "data"), released_at_exit));
    ok(launch(make(cubind_module_kernel, module, "add"), threads(1, stream),
              {pointer_to(released_at_exit), one(1)}));
    std::exit(0);
  };
  EXPECT_EXIT(exit_busy(), testing::ExitedWithCode(0), "^$");
}

TEST_P(Lifetime, AFailedAssertionNamesItsKernelAndReleasesStillSucceed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto fault = [&] {
    Handle module = load(counter_source), buffer = zeros(CUBIND_I32, 1);
    cubind_status status = launch(module, "insist", 1, {one(2)});
    if (status == CUBIND_OK) status = cubind_device_synchronize(device());
    testing::AssertionResult reported = refused(status, CUBIND_DEVICE_FAULT, {"insist"});
    buffer.release();
    module.release();
    std::fputs(reported.message(), stderr);
    std::exit(reported ? 0 : 1);
  };
  EXPECT_EXIT(fault(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace capi_test
