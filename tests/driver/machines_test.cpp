// Drivers and devices that few people have at hand.
#include "jobs.h"
#include "process.h"

namespace capi_test {
namespace {

void expect_unavailable(const scripted::Setup& setup, std::initializer_list<const char*> words) {
  in_new_process(setup, [&] {
    unsetenv("CUBIND_DEVICE");
    for (const char* id : {"cuda", static_cast<const char*>(nullptr)})
      EXPECT_TRUE(refused(cubind_device_open(id, Handle().out()), CUBIND_UNAVAILABLE, words));
    EXPECT_EQ(read<int32_t>(ints(open("host"), {1})), Ints{1});
  });
}

TEST(Driver, AnOldOneIsRefusedWithBothVersions) { expect_unavailable({.version = 12020}, {"12.2", "12.4"}); }

TEST(Driver, ADriverThatLacksAFunctionIsRefused) {
  expect_unavailable({.missing_function = "cuFuncGetParamInfo"}, {"cuFuncGetParamInfo", "Update"});
}

TEST(Driver, ADriverThatDoesNotStartIsNoReasonToFallBack) {
  expect_unavailable({.init = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH}, {"does not start"});
}

TEST(Driver, ADriverThatAnotherLibraryStartedBeforeAForkRecommendsSpawn) {
  expect_unavailable({.init = CUDA_ERROR_NOT_INITIALIZED}, {"spawn"});
}

TEST(Driver, WithNoGpuOnlyTheDefaultFallsBack) {
  in_new_process({.devices = 0}, [] {
    unsetenv("CUBIND_DEVICE");
    EXPECT_TRUE(refused(cubind_device_open("cuda", Handle().out()), CUBIND_UNAVAILABLE, {"no GPU"}));
    const char* warning = nullptr;
    ok(cubind_device_default(Handle().out(), &warning));
    EXPECT_NE(std::string(warning).find("CPU"), std::string::npos);
  });
}

TEST(Driver, OpeningADeviceStartsNoContext) {
  in_new_process({.devices = 2}, [] {
    EXPECT_EQ(scripted::census().calls, 0U);
    Handle first = open("cuda:0"), second = open("cuda:1");
    EXPECT_EQ(scripted::census().contexts, 0U);
    ints(second, {1});
    EXPECT_EQ(scripted::census().contexts, 1U);
  });
}

TEST(TwoDevices, EachRunsEveryJobInItsOwnContext) {
  in_new_process({.devices = 2}, [] {
    for (const Job& job : jobs()) {
      for (const char* id : {"cuda:1", "cuda:0"}) job.run(open(id));
      EXPECT_EQ(scripted::current_context(), nullptr);
    }
    EXPECT_EQ(scripted::census().contexts, 2U);
    EXPECT_TRUE(holds_only());
    EXPECT_TRUE(refused(cubind_device_open("cuda:2", Handle().out()), CUBIND_UNAVAILABLE, {"2 GPUs"}));
  });
}

TEST(TwoDevices, WhatBelongsToTheOtherIsRefused) {
  in_new_process({.devices = 2}, [] {
    Handle near = open("cuda:0"), far = open("cuda:1"), module = module_of(near, "kernels");
    Handle here = ints(near, {1}), there = ints(far, {2}), stream = make(cubind_stream_create, far);
    Handle event = make(cubind_event_create, near, 0);
    const auto expect_refused = [](cubind_status status) {
      EXPECT_TRUE(refused(status, CUBIND_BAD_VALUE, {"cuda:0", "cuda:1"}));
    };
    expect_refused(launch(module, "put", 1, {pointer_to(there), one(3)}));
    expect_refused(write(module, "nowhere", pointer_to(there)));
    expect_refused(cubind_buffer_copy(here, there, 0));
    expect_refused(cubind_buffer_fill(here, one(3).get(), stream));
    expect_refused(cubind_stream_wait(stream, event));
    expect_refused(cubind_event_record(event, stream));
    EXPECT_EQ(make(cubind_device_claim, near, "data"), 0U);
    expect_refused(cubind_device_store(near, "data", there));
    EXPECT_TRUE(
        refused(cubind_stream_wrap(near, scripted::create_stream(1), Handle().out()), CUBIND_BAD_VALUE));
  });
}

TEST(TwoDevices, AForeignArrayOrStreamFindsItsOwn) {
  in_new_process({.devices = 2}, [] {
    const cubind_foreign_array array{.address = scripted::allocate(1, 4), .type = CUBIND_I32};
    Handle buffer = make(cubind_buffer_wrap, 0, &array);
    Handle stream = make(cubind_stream_wrap, 0, scripted::create_stream(1));
    ok(cubind_buffer_fill(buffer, one(3).get(), stream));
    EXPECT_EQ(read<int32_t>(buffer), Ints{3});
    EXPECT_TRUE(refused(cubind_buffer_wrap(open("cuda:0"), &array, Handle().out()), CUBIND_BAD_VALUE));
    EXPECT_EQ(scripted::current_context(), nullptr);
  });
}

constexpr int64_t mebibyte = 1 << 20;

cubind_status reserve(cubind_device device, int64_t bytes, Handle& buffer) {
  return cubind_buffer_empty(device, CUBIND_U8, &bytes, 1, 0, buffer.out());
}

TEST(OutOfMemory, GivesTheSizesAndLeavesTheDeviceUsable) {
  for (const bool pools : {true, false}) {
    in_new_process({.pools = pools, .memory = 8 * mebibyte}, [] {
      Handle device = open(), first, second;
      // This takes one byte more, so that its end is not the start of another.
      ok(reserve(device, 5 * mebibyte, first));
      EXPECT_TRUE(refused(reserve(device, 4 * mebibyte, second), CUBIND_OUT_OF_MEMORY,
                          {"4194304 bytes were asked for", "3145727 are free", "hold 5242880"}));
      EXPECT_EQ(read<int32_t>(ints(device, {1})), Ints{1});
      first.release();
      ok(reserve(device, 4 * mebibyte, second));
    });
  }
}

TEST(OutOfMemory, WaitsForFreesAndCollectsFirst) {
  in_new_process({.memory = 8 * mebibyte}, [] {
    Handle device = open(), module = module_of(device, "kernels"), large, next;
    ok(reserve(device, 5 * mebibyte, large));
    ok(write(module, "nowhere", pointer_to(make(cubind_buffer_view, large, CUBIND_I32))));
    ok(write(module, "nowhere", pointer_to(0)));
    large.release();
    EXPECT_EQ(reserve(device, 5 * mebibyte, next), CUBIND_OK);
    ok(launch(module, "stall", 1, {}));
    next.release();
    EXPECT_EQ(reserve(device, 5 * mebibyte, next), CUBIND_OK);
  });
}

TEST(Staging, StaysBoundedBehindALongKernelAndOverManyStreams) {
  in_new_process({}, [] {
    {
      Handle device = open(), module = module_of(device, "kernels");
      std::vector<Handle> streams, buffers;
      ok(launch(module, "stall", 1, {}));
      for (int i = 0; i < 200; ++i)
        buffers.push_back(ints(device, {i}, streams.emplace_back(make(cubind_stream_create, device))));
      for (int i = 0; i < 200; ++i) EXPECT_EQ(read<int32_t>(buffers[i]), Ints{i});
    }
    EXPECT_TRUE(holds_only());
  });
}

}  // namespace
}  // namespace capi_test
