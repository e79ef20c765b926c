// Reading back structs that hold pointers.
#include <cstddef>

#include "counter.h"
#include "fixture.h"

namespace capi_test {
namespace {

CAPI_SUITE(Snapshots);

struct HostNode {
  int32_t value;
  cubind_value next;
};

/// The device's Node, as a snapshot holds it.
struct Node {
  int32_t value;
  uint64_t next;
};

Handle host_node_type() {
  return struct_type({{"value", CUBIND_I32, 0}, {"next", CUBIND_VALUE, offsetof(HostNode, next)}},
                     sizeof(HostNode));
}

/// Two nodes, 1 and 2, that point to each other.
Handle upload_cycle(cubind_device device, cubind_module module) {
  Handle host = host_node_type();
  HostNode first{1}, second{2, {host, &first}};
  first.next = {host, &second};
  return make(cubind_buffer_upload, device, &second.next, make(cubind_type_find, module, "Node"), 0);
}

cubind_value root_of(cubind_snapshot snapshot) {
  cubind_value root{};
  ok(cubind_snapshot_root(snapshot, &root));
  return root;
}

const Node& as_node(const cubind_value& value) { return *static_cast<const Node*>(value.data); }

cubind_value next_of(cubind_snapshot snapshot, const cubind_value& node) {
  cubind_value next{};
  ok(cubind_snapshot_follow(snapshot, &as_node(node).next, &next));
  return next;
}

TEST_P(Snapshots, ACycleArrivesAsACycle) {
  Handle module = load(counter_source), out = zeros(CUBIND_I32, 4);
  ok(launch(module, "walk", 1, {pointer_to(out), pointer_to(upload_cycle(device(), module))}));
  EXPECT_EQ(read<int32_t>(out), (Ints{1, 2, 1, 2}));
}

TEST_P(Snapshots, ADeepOneCopiesEachNodeOfACycleOnce) {
  Handle snapshot = make(cubind_snapshot_take, upload_cycle(device(), load(counter_source)), 1, 0);
  cubind_value first = root_of(snapshot), second = next_of(snapshot, first),
               third = next_of(snapshot, second);
  EXPECT_EQ(as_node(first).value, 1);
  EXPECT_EQ(as_node(second).value, 2);
  EXPECT_EQ(as_node(third).value, 1);
  EXPECT_EQ(next_of(snapshot, third).data, second.data);
}

TEST_P(Snapshots, AShallowOneGivesBuffersForPointers) {
  Handle snapshot = make(cubind_snapshot_take, upload_cycle(device(), load(counter_source)), 0, 0);
  cubind_value next = next_of(snapshot, root_of(snapshot));
  ASSERT_EQ(next.type, cubind_type{CUBIND_BUFFER});
  EXPECT_EQ(read<int32_t>(make(cubind_buffer_field, *static_cast<const cubind_buffer*>(next.data), "value")),
            Ints{2});
}

TEST_P(Snapshots, APartIsConvertedIntoAHostStruct) {
  Handle snapshot = make(cubind_snapshot_take, upload_cycle(device(), load(counter_source)), 1, 0);
  Handle host = host_node_type();
  HostNode node{};
  cubind_value root = root_of(snapshot), destination{host, &node};
  ok(cubind_snapshot_read(snapshot, &root, &destination));
  EXPECT_EQ(node.value, 1);
  EXPECT_EQ(as_node(node.next).value, 2);
}

TEST_P(Snapshots, ASnapshotOfAPointerSymbolFollowsItToNullOrToItsArray) {
  Handle symbol = make(cubind_module_symbol, load(counter_source), "data");
  cubind_value target{};
  Handle unbound = make(cubind_snapshot_take, symbol, 1, 0);
  ok(cubind_snapshot_follow(unbound, root_of(unbound).data, &target));
  ASSERT_EQ(target.type, cubind_type{CUBIND_BUFFER});
  EXPECT_EQ(*static_cast<const cubind_buffer*>(target.data), 0U);

  ok(cubind_symbol_write(symbol, many(Ints{4, 5, 6}).get(), 0));
  Handle bound = make(cubind_snapshot_take, symbol, 1, 0);
  ok(cubind_snapshot_follow(bound, root_of(bound).data, &target));
  ASSERT_EQ(target.rank, 1U);
  const auto* items = static_cast<const int32_t*>(target.data);
  EXPECT_EQ(Ints(items, items + target.shape[0]), (Ints{4, 5, 6}));
}

TEST_P(Snapshots, APointerOutsideTheDataIsRefused) {
  Handle snapshot = make(cubind_snapshot_take, zeros(CUBIND_I64, 1), 1, 0);
  uint64_t elsewhere = 0;
  cubind_value target{};
  EXPECT_TRUE(refused(cubind_snapshot_follow(snapshot, &elsewhere, &target), CUBIND_INVALID_ARGUMENT));
}

}  // namespace
}  // namespace capi_test
