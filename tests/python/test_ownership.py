"""Pointers that travel, between the levels of a struct and through device copies, still own their targets."""

import gc
import weakref

import numpy as np
import pytest

SOURCE = """
struct Leaf { float* data; };
struct Tree { float* data; Leaf* leaf; };
__device__ Tree tree;
__device__ float* other;
__device__ void trade(Tree& t) { float* data = t.data; t.data = t.leaf->data; t.leaf->data = data; }
__global__ void trade_global() { trade(tree); }
__global__ void trade_in(Tree* t) { trade(*t); }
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


@pytest.mark.parametrize("times", [3, 4])
def test_a_repeated_graph_hands_a_pointer_down_a_chain_of_copies(dev, mod, times):
    first, second, third = (dev.zeros((), mod.type("Leaf")) for _ in range(3))
    with dev.record() as graph:
        third.write(second)
        second.write(first)
        first.write({"data": dev.array([5, 6, 7], "float")[:2]})
    graph.repeat(times)
    del graph, first, second
    settled(dev)
    assert third.read(deep=True) == {"data": [5, 6]}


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
