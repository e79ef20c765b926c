// A graph keeps alive what it mentions. Each graph here mentions a thing once, so no other step can keep it.
#include "counter.h"
#include "fixture.h"

namespace capi_test {
namespace {

class GraphOwnership : public OnDevice {
 protected:
  /// Records `work`, releases `mentioned` and replays. No memory may be freed by then.
  Handle replay_without(Handle& mentioned, const std::function<void()>& work) const {
    Handle graph = make(cubind_graph_begin, device());
    work();
    ok(cubind_graph_end(graph));
    const uint64_t held = statistics().bytes_in_use;
    mentioned.release();
    if (statistics().bytes_in_use != held) throw std::runtime_error("the graph let go of what it mentions");
    ok(cubind_graph_launch(graph, 1, 0));
    ok(cubind_device_synchronize(device()));
    return graph;
  }

  /// What a replay of `work` leaves in four zeros to which no handle is left.
  Ints written_by(const std::function<void(cubind_buffer)>& work) const {
    const int64_t count = 4;
    Handle to = zeros(CUBIND_I32, count);
    const cubind_foreign_array memory{
        .rank = 1, .address = info_of(to).address, .type = CUBIND_I32, .shape = &count};
    Handle graph = replay_without(to, [&] { work(to); });
    return read<int32_t>(make(cubind_buffer_wrap, device(), &memory));
  }

  /// The buffer that a module points to shows in the statistics for as long as the module lives.
  void expect_module_kept(const std::function<void(cubind_module)>& work) const {
    const uint64_t before = statistics().bytes_in_use;
    Handle module = load(counter_source);
    ok(write(module, "data", many(Ints{1})));
    Handle graph = replay_without(module, [&] { work(module); });
    EXPECT_GT(statistics().bytes_in_use, before);
    graph.release();
    EXPECT_EQ(statistics().bytes_in_use, before);
  }
};
CAPI_ON_BOTH_DEVICES(GraphOwnership);

TEST_P(GraphOwnership, AGraphKeepsAliveTheDestinationOfAFill) {
  EXPECT_EQ(written_by([](cubind_buffer to) { ok(cubind_buffer_fill(to, one(7).get(), 0)); }), Ints(4, 7));
}

TEST_P(GraphOwnership, AGraphKeepsAliveTheDestinationOfAWrite) {
  for (const Value& value : {many(Ints{1, 2, 3, 4}), many(Longs{1, 2, 3, 4})}) {
    EXPECT_EQ(written_by([&](cubind_buffer to) { ok(cubind_buffer_write(to, value.get(), 0)); }),
              (Ints{1, 2, 3, 4}));
  }
}

TEST_P(GraphOwnership, AGraphKeepsAliveTheDestinationOfACopy) {
  Handle from = upload(many(Ints{1, 2, 3, 4}));
  EXPECT_EQ(written_by([&](cubind_buffer to) { ok(cubind_buffer_copy(to, from, 0)); }), (Ints{1, 2, 3, 4}));
}

TEST_P(GraphOwnership, AGraphKeepsAliveTheBufferBehindAStridedDestination) {
  const auto fill_odd = [](cubind_buffer to) {
    ok(cubind_buffer_fill(make(cubind_buffer_slice, to, 0, 1, 2, 2), one(7).get(), 0));
  };
  EXPECT_EQ(written_by(fill_odd), (Ints{0, 7, 0, 7}));
}

TEST_P(GraphOwnership, AGraphKeepsAliveTheSourceOfACopy) {
  Handle from = upload(many(Ints{1, 2, 3, 4})), to = zeros(CUBIND_I32, 4);
  replay_without(from, [&] { ok(cubind_buffer_copy(to, from, 0)); });
  EXPECT_EQ(read<int32_t>(to), (Ints{1, 2, 3, 4}));
}

TEST_P(GraphOwnership, AGraphKeepsAliveTheModuleOfASymbolWrite) {
  expect_module_kept([](cubind_module module) { ok(write(module, "amount", one(7))); });
}

TEST_P(GraphOwnership, AGraphKeepsAliveTheModuleOfASymbolWriteThatConverts) {
  expect_module_kept([](cubind_module module) { ok(write(module, "scale", one(7))); });
}

TEST_P(GraphOwnership, AGraphKeepsAliveTheModuleOfAnUpdate) {
  expect_module_kept(
      [](cubind_module module) { ok(cubind_module_update(module, one(7).named("amount").get(), 1, 0)); });
}

}  // namespace
}  // namespace capi_test
