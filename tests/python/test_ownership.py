"""Pointers that travel, between the levels of a struct and through device copies, still own their targets."""

import gc
import weakref

import numpy as np
import pytest

SOURCE = """
struct Leaf { float* data; };
struct Tree { float* data; Leaf* leaf; };
struct Node { int value; Node* next; };
__device__ Tree tree;
__device__ Node* head;
__device__ float* other;
__device__ void trade(Tree& t) { float* data = t.data; t.data = t.leaf->data; t.leaf->data = data; }
__global__ void trade_global() { trade(tree); }
__global__ void trade_in(Tree* t) { trade(*t); }
__global__ void reverse() {
  Node* done = nullptr;
  while (Node* node = head) head = node->next, node->next = done, done = node;
  head = done;
}
__global__ void trade_rows(Leaf** rows, int last) {
  float* data = rows[0]->data; rows[0]->data = rows[last]->data; rows[last]->data = data;
}
"""
# From this many floats on, an array is not gathered with the rest of its upload.
LARGE = 2**18


@pytest.fixture
def mod(dev):
    with dev.compile(SOURCE) as module:
        yield module


@pytest.fixture(params=["small", "large", "buffer"])
def target(request, dev):
    """Makes data for a `float*` whose only owner will be the holder of that pointer."""

    def make(value):
        data = np.full(4 if request.param == "small" else LARGE, value, np.float32)
        return dev.array(data) if request.param == "buffer" else data

    return make


def settled(dev):
    """The bytes in use, once all that can be freed has been."""
    gc.collect()
    return dev.statistics().bytes_in_use


def firsts(dev, holder):
    """The first number at each level. A pointer to freed memory would read as an address, or be refused."""
    settled(dev)
    tree = holder.read(deep=True)
    return tree["data"][0], tree["leaf"]["data"][0]


def test_a_kernel_may_trade_pointers_between_the_levels_of_a_global(dev, mod, target):
    mod["tree"] = {"data": target(1), "leaf": {"data": target(2)}}
    for expected in [(2, 1), (1, 2), (2, 1)]:
        mod.kernel("trade_global")[1, 1]()
        mod["other"] = [0]
        assert firsts(dev, mod.symbol("tree")) == expected
    mod["tree.leaf"] = {"data": [3]}
    assert firsts(dev, mod.symbol("tree")) == (2, 3)


def test_and_between_those_of_a_buffer_and_of_its_copy(dev, mod, target):
    tree = dev.array({"data": target(1), "leaf": {"data": target(2)}}, mod.type("Tree"))
    mod.kernel("trade_in")[1, 1](tree)
    tree["data"].fill(target(3))
    assert firsts(dev, tree) == (3, 1)
    tree = tree.copy()
    assert firsts(dev, tree) == (3, 1)


def test_a_traded_view_keeps_its_length(dev, mod):
    whole = dev.array(np.arange(8), "float")
    mod["tree"] = {"data": whole[0:2], "leaf": {"data": whole[4:7]}}
    mod.kernel("trade_global")[1, 1]()
    settled(dev)
    assert mod.symbol("tree").read(deep=True) == {"data": [4, 5, 6], "leaf": {"data": [0, 1]}}


def test_a_traded_array_of_another_librarys_is_still_found(host):
    mod = host.compile(SOURCE)
    one, two = (host.wrap(np.full(4, value, np.float32)) for value in (1, 2))
    mod["tree"] = {"data": one, "leaf": {"data": two}}
    mod.kernel("trade_global")[1, 1]()
    assert firsts(host, mod.symbol("tree")) == (2, 1)


def test_a_list_that_grew_at_its_tail_may_be_reversed(dev, mod):
    mod["head"] = {"value": 0, "next": None}
    tail = mod["head"]
    for value in (1, 2, 3):
        tail["next"].write({"value": value, "next": None})
        tail = tail.read()["next"]
    del tail
    mod.kernel("reverse")[1, 1]()
    mod["other"] = None
    settled(dev)
    node, values = mod.symbol("head").read(deep=True), []
    while node is not None:
        values.append(node["value"])
        node = node["next"]
    assert values == [3, 2, 1, 0]


def test_a_cycle_that_is_cleared_in_a_nested_struct_is_freed(dev, mod):
    before = settled(dev)
    root = dev.array({"value": 0, "next": {"value": 1, "next": None}}, mod.type("Node"))
    second = root.read()["next"]
    second["next"].write({"value": 2, "next": dev.array({"value": 3, "next": root}, mod.type("Node"))})
    settled(dev)
    second.read()["next"]["next"].write(None)
    del root, second
    assert settled(dev) == before


def test_a_nested_struct_may_lead_to_its_own_copy(dev, mod):
    before = settled(dev)
    root = dev.array({"value": 0, "next": {"value": 1, "next": None}}, mod.type("Node"))
    second = root.read()["next"]
    copy = second.copy()
    settled(dev)
    second["next"].write(dev.array({"value": 2, "next": copy}, mod.type("Node")))
    del root, second, copy
    assert settled(dev) == before


def test_what_is_written_into_a_nested_struct_may_be_traded_too(dev, mod, target):
    mod["tree"] = {"data": target(1), "leaf": {"data": None}}
    leaf = mod["tree.leaf"]
    leaf.write({"data": target(2)})
    mod.kernel("trade_global")[1, 1]()
    leaf.write({"data": target(3)})
    assert firsts(dev, mod.symbol("tree")) == (2, 3)


def test_a_copy_of_a_nested_struct_owns_what_was_traded_into_it(dev, mod, target):
    mod["tree"] = {"data": target(1), "leaf": {"data": target(2)}}
    mod.kernel("trade_global")[1, 1]()
    copy = mod["tree.leaf"].copy()
    mod["tree"] = {"data": None, "leaf": None}
    settled(dev)
    assert copy.read(deep=True)["data"][0] == 1


def test_pointers_may_be_traded_between_the_rows_of_a_jagged_array(dev, mod, target):
    rows = dev.jagged([[{"data": target(1)}]], mod.type("Leaf"))
    assert len(rows.lengths) == 1
    rows.append([{"data": target(2)}])
    assert len(rows.lengths) == 2
    rows[0].write([{"data": target(3)}])
    mod.kernel("trade_rows")[1, 1](rows, 1)
    rows[0].write([{"data": None}])
    settled(dev)
    assert rows[1].read(deep=True)[0]["data"][0] == 3


def test_a_target_that_is_replaced_at_either_level_is_freed(dev, mod):
    size = 4 * LARGE
    mod["tree"] = {"data": dev.zeros(LARGE, "float"), "leaf": {"data": np.zeros(LARGE)}}
    before = settled(dev)
    mod["tree.data"] = None
    assert settled(dev) == before - size
    mod["tree.leaf"].write({"data": None})
    assert settled(dev) == before - 2 * size


def test_so_is_one_that_was_replaced_before_a_jagged_array_grew(dev, mod):
    before = settled(dev)
    rows = dev.jagged([[{"data": dev.zeros(LARGE, "float")}]], mod.type("Leaf"))
    rows[0].write([{"data": None}])
    rows.append([{"data": None}])
    assert len(rows.lengths) == 2
    assert settled(dev) - before < 100


def test_a_synchronise_reads_back_no_large_nested_structs_but_frees_them(host):
    def bind_borrowed(path):
        array = np.zeros(1, np.float32)
        mod[path] = host.wrap(array)
        return weakref.ref(array)

    mod = host.compile(SOURCE)
    mod["tree"] = {"data": None, "leaf": [(None,)] * 200_000}
    replaced = bind_borrowed("other")
    kept = bind_borrowed("tree.data")
    settled(host)
    mod["other"] = None
    host.synchronize()
    assert replaced() is not None
    mod["tree.leaf"] = None
    host.synchronize()
    assert (replaced(), kept() is None) == (None, False)


@pytest.mark.parametrize(("length", "times"), [(3, 3), (3, 4), (12, 12)])
def test_a_repeated_graph_hands_a_pointer_down_a_chain_of_copies(dev, mod, length, times):
    chain = [dev.zeros((), mod.type("Leaf")) for _ in range(length)]
    with dev.record() as graph:
        for i in range(length - 1):
            chain[i].write(chain[i + 1])
        chain[-1].write({"data": dev.array([5, 6, 7], "float")[:2]})
    graph.repeat(times)
    del graph, chain[1:]
    settled(dev)
    assert chain[0].read(deep=True) == {"data": [5, 6]}


def test_a_graph_may_overwrite_a_pointer_that_it_has_copied(dev, mod):
    source, copy = dev.array({"data": [1]}, mod.type("Leaf")), dev.zeros(2, mod.type("Leaf"))
    with dev.record() as graph:
        copy[0].write(source)
        # Enough for the source to read itself back at once.
        source.write({"data": dev.array(np.full(64 * LARGE, 2, np.float32))})
        copy[1].write(source)
        source.write({"data": None})
    graph.launch()
    del graph, source
    settled(dev)
    assert [leaf["data"][0] for leaf in copy.read(deep=True)] == [1, 2]


def test_a_graph_may_trade_into_a_struct_that_it_has_written_and_copy_that(dev, mod):
    mod["tree"] = {"data": dev.array([1], "float"), "leaf": None}
    with dev.record() as graph:
        mod["other"] = dev.empty(64 * LARGE, "float")
        mod["tree.leaf"] = {"data": dev.array([2], "float")}
        mod.kernel("trade_global")[1, 1]()
    graph.launch()
    assert firsts(dev, mod.symbol("tree")) == (2, 1)

    leaf, copy = mod["tree.leaf"], dev.zeros((), mod.type("Leaf"))
    with dev.record() as graph:
        mod["tree.data"] = dev.array([3], "float")
        mod.kernel("trade_global")[1, 1]()
        copy.write(leaf)
    graph.launch()
    del graph, leaf
    mod["tree"] = {"data": None, "leaf": None}
    settled(dev)
    assert copy.read(deep=True) == {"data": [3]}


def test_a_copy_of_one_element_among_many_owns_its_own_target_alone(dev, mod):
    before = settled(dev)
    whole = dev.array(np.arange(10), "float")
    leaves = [(dev.array([i], "float"),) for i in range(500)] + [(whole[2:4],), (whole[2:7],)]
    source, copy = dev.array(leaves, mod.type("Leaf")), dev.zeros(3, mod.type("Leaf"))
    for to, index in enumerate((7, 500, 501)):
        copy[to].write(source[index])
    del whole, leaves, source
    assert settled(dev) == before + 3 * 8 + 4 + 40
    assert copy.read(deep=True) == [{"data": [7]}, {"data": [2, 3]}, {"data": [2, 3, 4, 5, 6]}]
