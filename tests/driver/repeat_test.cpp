// Repeated work runs on the driver's graphs.
#include "process.h"

namespace capi_test {
namespace {

uint64_t driver_launches() {
  return scripted::calls_to("cuLaunchKernel") + scripted::calls_to("cuLaunchKernelEx") +
         scripted::calls_to("cuGraphLaunch");
}

/// A bound launch that counts its own runs.
struct Counter {
  Counter() { ok(write(module, "A", many(Floats{0}))); }
  uint64_t runs() const { return static_cast<uint64_t>(read<float>(follow(module, "A"))[0]); }

  Handle device = open();
  Handle module = module_of(device, "global_pointer");
  Handle step = bind(make(cubind_module_kernel, module, "increment"), threads(1), {one(1)});
};

TEST(Repeat, ABoundLaunchRunsExactlyAsOftenAsAskedInFarFewerDriverLaunches) {
  in_new_process({}, [] {
    const Counter counter;
    uint64_t total = 0;
    // No batch divides the two primes, and the last count must make do with the batches of the others.
    for (const uint64_t times : {4000, 4099, 10'007, 4000}) {
      const uint64_t before = driver_launches();
      ok(cubind_launch_repeat(counter.step, times));
      EXPECT_LE(driver_launches() - before, times / 20) << times;
      EXPECT_EQ(counter.runs(), total += times);
    }
  });
}

TEST(Repeat, ARecordedGraphRunsExactlyAsOftenAsAskedInFarFewerDriverLaunches) {
  in_new_process({}, [] {
    const Counter counter;
    Handle graph = make(cubind_graph_begin, counter.device);
    ok(cubind_launch_repeat(counter.step, 3));
    ok(cubind_graph_end(graph));
    ok(cubind_graph_launch(graph, 2003, 0));
    EXPECT_LE(driver_launches(), 2003U / 20);
    EXPECT_EQ(counter.runs(), 3 * 2003U);
  });
}

}  // namespace
}  // namespace capi_test
