#include <cstdlib>

#include "process.h"

namespace capi_test {
namespace {

/// One of everything that a release must be quiet about.
std::vector<Handle> one_of_everything(cubind_device device) {
  std::vector<Handle> all;
  const auto add = [&](Handle handle) -> cubind_handle { return all.emplace_back(std::move(handle)); };
  const cubind_module module = add(module_of(device, "kernels"));
  const cubind_stream stream = add(make(cubind_stream_create, device));
  const cubind_buffer buffer = add(ints(device, {1}, stream));
  const cubind_texture_options options{};
  add(make(cubind_texture_create, buffer, &options));
  add(make(cubind_event_create, device, stream));
  add(make(cubind_stream_wrap, device, scripted::create_stream(0)));
  ok(write(module, "elsewhere", many(Ints{1})));
  ok(cubind_buffer_lend(buffer, 0));
  Handle kernel = make(cubind_module_kernel, module, "put");
  ok(cubind_launch_repeat(add(bind(kernel, threads(1, stream), {pointer_to(buffer), one(1)})), 200));
  void* data = nullptr;
  ok(cubind_pinned_allocate(device, 8, all.emplace_back().out(), &data));
  return all;
}

void expect_quiet_releases(std::vector<Handle>& all) {
  const std::string before = cubind_last_error();
  for (Handle& handle : all) handle.release();
  EXPECT_EQ(cubind_last_error(), before);
}

TEST(Faults, AnIllegalAddressNamesTheLatestLaunchesAndIsRepeated) {
  in_new_process({}, [] {
    Handle device = open(), module = module_of(device, "kernels"), out = ints(device, {0});
    std::vector<Handle> all = one_of_everything(device);
    ok(launch(module, "crash", 1, {}));
    ok(launch(module, "insist", 1, {one(1)}));
    EXPECT_TRUE(refused(cubind_device_synchronize(device), CUBIND_DEVICE_FAULT,
                        {"illegal memory access", "insist(), crash(), put()", "CUBIND_SYNC=1"}));
    const std::string first = cubind_last_error();
    const auto expect_again = [&](cubind_status status) {
      EXPECT_EQ(status, CUBIND_DEVICE_FAULT);
      EXPECT_EQ(cubind_last_error(), first);
    };
    expect_again(launch(all[0], "put", 1, {pointer_to(out), one(1)}));
    expect_again(write(all[0], "elsewhere", pointer_to(out)));
    expect_again(cubind_buffer_read(out, one(0).get(), 0));
    expect_again(cubind_buffer_upload(device, many(Ints(50'000)).get(), 0, 0, Handle().out()));
    expect_again(cubind_stream_create(device, Handle().out()));
    expect_again(cubind_wait(device, 1, Handle().out()));
    all.push_back(std::move(module));
    all.push_back(std::move(out));
    expect_quiet_releases(all);
    EXPECT_TRUE(holds_only({}, 1));
  });
}

TEST(Faults, AFaultThatAReleaseRunsIntoIsReportedByTheNextCall) {
  in_new_process({}, [] {
    Handle device = open();
    ok(launch(module_of(device, "kernels"), "insist", 1, {one(0)}));
    EXPECT_TRUE(refused(cubind_device_synchronize(device), CUBIND_DEVICE_FAULT, {"assert", "insist()"}));
  });
}

TEST(Faults, AFaultOnAnotherDeviceDoesNoHarm) {
  in_new_process({.devices = 2}, [] {
    Handle broken = open("cuda:0"), sound = open("cuda:1");
    ok(launch(module_of(broken, "kernels"), "crash", 1, {}));
    ok(launch(module_of(sound, "kernels"), "insist", 1, {one(1)}));
    EXPECT_TRUE(refused(cubind_device_synchronize(broken), CUBIND_DEVICE_FAULT, {"were crash();"}));
    EXPECT_EQ(read<int32_t>(ints(sound, {1})), Ints{1});
  });
}

TEST(Faults, CubindSyncBlamesTheExactLaunchEvenInAGraph) {
  for (const bool recorded : {false, true}) {
    in_new_process({}, [&] {
      setenv("CUBIND_SYNC", "1", 1);
      Handle device = open(), module = module_of(device, "kernels");
      Handle graph = recorded ? make(cubind_graph_begin, device) : Handle();
      ok(launch(module, "insist", 1, {one(1)}));
      cubind_status status = launch(module, "crash", 1, {});
      if (recorded) {
        ok(launch(module, "stall", 1, {}));
        ok(cubind_graph_end(graph));
        status = cubind_graph_launch(graph, 1, 0);
      }
      EXPECT_TRUE(refused(status, CUBIND_DEVICE_FAULT, {"crash() failed"}));
    });
  }
}

TEST(Fork, AChildOfAProcessThatUsedTheGpuIsToldToSpawnAndCallsNoDriver) {
  in_new_process({.devices = 2}, [] {
    Handle device = open(), unused = open("cuda:1"), module = module_of(device, "kernels");
    Handle data = ints(device, {1}), kernel = make(cubind_module_kernel, module, "stall");
    std::vector<Handle> all = one_of_everything(device);
    in_new_process({}, [&] {
      const cubind_texture_options options{};
      const auto expect_advice = [](cubind_status status) {
        EXPECT_TRUE(refused(status, CUBIND_UNAVAILABLE, {"forked", "spawn"}));
      };
      expect_advice(cubind_device_open("cuda", Handle().out()));
      expect_advice(cubind_device_synchronize(unused));
      expect_advice(cubind_buffer_read(data, one(0).get(), 0));
      expect_advice(launch(kernel, threads(1), {}));
      expect_advice(cubind_module_kernel(module, "crash", Handle().out()));
      expect_advice(cubind_texture_create(data, &options, Handle().out()));
      expect_quiet_releases(all);
      EXPECT_EQ(read<int32_t>(ints(open("host"), {2})), Ints{2});
    });
    EXPECT_EQ(read<int32_t>(data), Ints{1});
  });
}

TEST(Exit, ALateReleaseIsQuietAndCallsNoDriver) {
  in_new_process({}, [] {
    static std::vector<Handle> all;
    // Registered before the driver starts, so it runs after the driver has gone.
    std::atexit([] {
      const uint64_t calls = scripted::census().calls;
      const cubind_status late_use = cubind_stream_synchronize(all[1]);
      expect_quiet_releases(all);
      if (late_use != CUBIND_UNAVAILABLE || scripted::census().calls != calls || testing::Test::HasFailure())
        std::_Exit(1);
    });
    all = one_of_everything(open());
  });
}

}  // namespace
}  // namespace capi_test
