// Many threads at once. These tests also run under ThreadSanitizer.
#include <array>
#include <atomic>
#include <thread>

#include "fixture.h"

namespace capi_test {
namespace {

CAPI_SUITE(Threads);

constexpr int thread_count = 16;
constexpr cubind_source pair_source{.path = "samples/kernels/by_value.cu"};
constexpr cubind_source pointer_source{.path = "samples/kernels/global_pointer.cu"};

void on_each_thread(const std::function<void(int)>& body) { on_threads(thread_count, body); }

TEST_P(Threads, EachCompilesWritesLaunchesAndReleases) {
  // The host's compiler is slow, so there the threads share one source, which the cache then has.
  if (!on_gpu()) load(pointer_source);
  on_each_thread([&](int i) {
    const std::string define = "VARIANT=" + std::to_string(i % 4);
    const char* defines[] = {define.c_str()};
    const cubind_source source{.path = pointer_source.path, .defines = defines, .define_count = on_gpu()};
    Handle module = make(cubind_module_compile, device(), &source);
    Handle kernel = make(cubind_module_kernel, module, "increment");
    Handle stream = i % 2 != 0 ? make(cubind_stream_create, device()) : Handle();
    for (int round = 0; round < 10; ++round) {
      ok(write(module, "A", many(Ints(8, round))));
      ok(launch(kernel, threads(8, stream), {one(i)}));
      ok(cubind_launch_repeat(bind(kernel, threads(8, stream), {one(1)}), 130));
      EXPECT_EQ(read<float>(follow(module, "A")), Floats(8, static_cast<float>(round + i + 130)));
    }
  });
}

TEST_P(Threads, AllShareOneKernelLaunchGraphAndStream) {
  Handle module = load(pointer_source), stream = make(cubind_stream_create, device());
  ok(write(module, "A", many(Floats{0})));
  Handle kernel = make(cubind_module_kernel, module, "increment");
  Handle step = bind(kernel, threads(1, stream), {one(1)});
  Handle graph = make(cubind_graph_begin, device());
  ok(cubind_launch_repeat(step, 2));
  ok(cubind_graph_end(graph));
  on_each_thread([&](int) {
    for (int round = 0; round < 10; ++round) {
      ok(launch(kernel, threads(1, stream), {one(1)}));
      ok(cubind_launch_run(step));
      ok(cubind_launch_repeat(step, 5));
      ok(cubind_graph_launch(graph, 1, stream));
      ok(cubind_launch_run_with(step, one(1).get(), 1));
      make(cubind_wait, stream, 0);
    }
  });
  EXPECT_EQ(read<float>(follow(module, "A")), Floats{thread_count * 10 * 10});
}

TEST_P(Threads, TwoJaggedArraysAreAppendedToEachOtherAtOnce) {
  // Every row is refused, since an int** is no int*, but only after both arrays were looked at.
  const std::array<Handle, 2> arrays = {make(cubind_jagged_create, device(), CUBIND_I32),
                                        make(cubind_jagged_create, device(), CUBIND_I32)};
  on_each_thread([&](int i) {
    const cubind_jagged other = arrays[1 - i % 2];
    const Value numbers = many(Ints(1000, i));
    const std::array<cubind_value, 2> rows = {*numbers.get(), {.type = CUBIND_BUFFER, .data = &other}};
    for (int round = 0; round < 50; ++round) {
      EXPECT_TRUE(
          refused(cubind_jagged_append(arrays[i % 2], rows.data(), 2), CUBIND_TYPE_MISMATCH, {"int*"}));
      ok(cubind_jagged_append(arrays[i % 2], rows.data(), 1));
    }
  });
  for (const Handle& array : arrays) {
    constexpr std::size_t kRows = std::size_t{thread_count} / 2 * 50;
    EXPECT_EQ(read<int32_t>(make(cubind_jagged_lengths, array)), Ints(kRows, 1000));
  }
}

TEST_P(Threads, APointerThatAllRebindAlwaysLeadsToLiveData) {
  Handle module = load(pointer_source);
  ok(write(module, "A", many(Floats(8, 7))));
  Handle kernel = make(cubind_module_kernel, module, "increment");
  on_each_thread([&](int i) {
    for (int round = 0; round < 40; ++round) {
      ok(write(module, "A", many(Floats(8, 7))));
      ok(launch(kernel, threads(8), {one(0)}));
      EXPECT_EQ(read<float>(follow(module, "A")), Floats(8, 7));
      if (i % 4 == 0) statistics();
    }
  });
}

TEST_P(Threads, ANestedPointerThatAllRebindAndCopyAlwaysLeadsToLiveData) {
  const auto sevens = [&] { return upload(many(Floats(8, 7))); };
  const Handle type = make(cubind_type_find, 0, "float**");
  const Handle root = upload(list({list({pointer_to(sevens())})}), type);
  const Handle nested = follow(root);
  on_each_thread([&](int i) {
    const Handle copy = zeros(type, 1);
    const Handle graph = make(cubind_graph_begin, device());
    ok(cubind_buffer_copy(copy, root, 0));
    ok(cubind_graph_end(graph));
    for (int round = 0; round < 20; ++round) {
      ok(cubind_buffer_fill(nested, pointer_to(sevens()).get(), 0));
      ok(i % 2 == 0 ? cubind_buffer_copy(copy, root, 0) : cubind_graph_launch(graph, 2, 0));
      EXPECT_EQ(read<float>(follow(follow(copy))), Floats(8, 7));
      if (i % 4 == 0) statistics();
    }
  });
}

TEST_P(Threads, AReleaseThatRacesAUseIsSafe) {
  Handle module = load(pair_source);
  std::atomic<cubind_handle> buffer{0}, kernel{0}, stream{0};
  std::atomic<int> launched{0};
  const auto either = [](cubind_status status) {
    if (status != CUBIND_INVALID_HANDLE) ok(status);
    return status == CUBIND_OK;
  };
  on_each_thread([&](int i) {
    for (int round = 0; round < 100; ++round) {
      cubind_handle fresh = 0;
      const int64_t count = 4;
      if (i % 8 == 0) ok(cubind_buffer_zeros(device(), CUBIND_I32, &count, 1, 0, &fresh));
      if (i % 8 == 1) ok(cubind_module_kernel(module, "take_second", &fresh));
      if (i % 8 == 2) ok(cubind_stream_create(device(), &fresh));
      if (fresh != 0)
        ok(cubind_release((i % 8 == 0 ? buffer : i % 8 == 1 ? kernel : stream).exchange(fresh)));
      if (buffer == 0) continue;
      launched += either(launch(kernel, threads(4, stream), {pointer_to(buffer), tuple({one(1), one(2)})}));
      either(cubind_buffer_fill(buffer, one(2).get(), stream));
      either(cubind_retain(buffer, Handle().out()));
    }
  });
  EXPECT_GT(launched, 0);
  for (const cubind_handle last : {buffer.load(), kernel.load(), stream.load()}) ok(cubind_release(last));
}

TEST_P(Threads, OnlyOneOfManyReleasesSucceeds) {
  std::vector<cubind_buffer> buffers(200);
  const int64_t count = 1;
  for (cubind_buffer& buffer : buffers) ok(cubind_buffer_empty(device(), CUBIND_I32, &count, 1, 0, &buffer));
  std::atomic<size_t> released{0};
  on_each_thread([&](int) {
    for (const cubind_buffer buffer : buffers) released += cubind_release(buffer) == CUBIND_OK;
  });
  EXPECT_EQ(released, buffers.size());
}

TEST_P(Threads, OneThreadMakesPersistentRowsAndAllAppendToThem) {
  std::atomic<int> makers{0};
  on_each_thread([&](int i) {
    Handle rows = make(cubind_device_claim, device(), "rows");
    if (!rows) {
      ++makers;
      rows = make(cubind_jagged_create, device(), CUBIND_I32);
      ok(cubind_device_store(device(), "rows", rows));
    }
    ok(cubind_jagged_append(rows, many(Ints(3, i)).get(), 1));
    make(cubind_snapshot_take, rows, 1, 0);
  });
  EXPECT_EQ(makers, 1);
  EXPECT_EQ(read<int32_t>(make(cubind_jagged_lengths, make(cubind_device_claim, device(), "rows"))),
            Ints(thread_count, 3));
  ok(cubind_device_forget(device(), "rows"));
}

TEST_P(Threads, LargeCopiesKeepTheirOwnData) {
  on_each_thread([&](int i) {
    const Ints data(100'000, i);
    for (int round = 0; round < 3; ++round) EXPECT_TRUE(read<int32_t>(upload(many(data))) == data);
  });
}

TEST_P(Threads, ANewThreadDoesNotInheritTheRecordingOfOneThatHasEnded) {
  Handle graph, out = zeros(CUBIND_I32, 1);
  std::thread([&] { graph = make(cubind_graph_begin, device()); }).join();
  std::thread([&] { ok(cubind_buffer_fill(out, one(5).get(), 0)); }).join();
  EXPECT_EQ(read<int32_t>(out), Ints{5});
}

TEST_P(Threads, ANewThreadWaitsForTheClaimOfOneThatHasEnded) {
  std::thread([&] { make(cubind_device_claim, device(), "handed over"); }).join();
  cubind_status status = CUBIND_OK;
  Handle found;
  std::thread waiter([&] { status = cubind_device_claim(device(), "handed over", found.out()); });
  // Either order passes. The pause makes it likely that the claim comes first.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  ok(cubind_device_store(device(), "handed over", zeros(CUBIND_I32, 1)));
  waiter.join();
  EXPECT_EQ(status, CUBIND_OK);
  ok(cubind_device_forget(device(), "handed over"));
}

}  // namespace
}  // namespace capi_test
