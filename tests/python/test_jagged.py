"""Jagged arrays, and data that outlives its handles."""

import concurrent.futures
import threading
import tracemalloc

import numpy as np
import pytest

import cubind

SOURCE = """
__global__ void sum(const int* const* rows, const int* lengths, long long* sums, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) for (int j = 0; j < lengths[i]; ++j) sums[i] += rows[i][j];
}
__global__ void edit(int** rows) { rows[2][0] = 40; }
"""


def sums(dev, rows, lengths):
    out = dev.zeros(len(lengths), np.int64)
    dev.compile(SOURCE).kernel("sum").over(len(out))(rows, lengths, out, len(out))
    return out.read().tolist()


def test_a_jagged_array_holds_rows_of_any_length(dev):
    rows = dev.jagged([[1, 2, 3], [], [4]], np.int32)
    assert (len(rows), rows.lengths.read().tolist()) == (3, [3, 0, 1])
    assert sums(dev, rows, rows.lengths) == [6, 0, 4]
    dev.compile(SOURCE).kernel("edit")[1, 1](rows)
    rows[0][1] = 20
    assert [row.tolist() for row in rows.read()] == [[1, 20, 3], [], [40]]
    assert ([len(row) for row in rows], rows[-1].read().tolist()) == ([3, 0, 1], [40])


def test_nested_lists_and_matrices_serve_a_pointer_to_const_rows(dev):
    assert sums(dev, [[1, 2], [], [3]], [2, 0, 1]) == [3, 0, 3]
    assert sums(dev, np.arange(6).reshape(2, 3), [3, 3]) == [3, 12]


def test_appending_between_launches_keeps_every_row(dev):
    rows = dev.jagged([], "int")
    assert rows.read() == []
    for count in range(1, 40):
        rows.append([count] * count if count % 3 else dev.array([count] * count, "int"))
        assert rows.lengths.shape == (count,)
    assert sums(dev, rows, rows.lengths) == [count * count for count in range(1, 40)]


def test_a_refused_row_changes_nothing(dev):
    rows = dev.jagged([[1]], "int")
    with pytest.raises(TypeError, match=r"rows\[1\]\[1\]"):
        rows.append([2, 2.5])
    with pytest.raises(TypeError, match="its own row"):
        rows.append(rows)
    rows.append([3])
    assert [row.tolist() for row in rows.read()] == [[1], [3]]


def test_a_refused_row_holds_no_memory(dev):
    rows = dev.jagged([[1]], "int")
    bad = np.append(np.zeros(100_000, np.int64), 2**40)
    before = dev.statistics().bytes_in_use
    for row in (bad, [2], bad):
        if row is bad:
            with pytest.raises(ValueError, match="100000"):
                rows.append(row)
        else:
            rows.append(row)
    assert [row.tolist() for row in rows.read()] == [[1], [2]]
    assert dev.statistics().bytes_in_use - before < 100


def test_a_rows_length_counts_elements_of_the_jagged_arrays_type(dev):
    matrix = np.ones((3, 4), np.float32)
    assert dev.jagged([matrix, dev.array(matrix)], "float4").lengths.read().tolist() == [3, 3]
    assert dev.jagged([matrix, dev.array(matrix, "float[4]")], "float").lengths.read().tolist() == [12, 12]


@pytest.mark.parametrize("given_as", [list, iter])
def test_host_data_is_shared_within_a_row_and_never_between_rows(dev, given_as):
    leaf = dev.compile("struct Leaf { float* data; }; __device__ Leaf leaf;").type("Leaf")
    shared = np.ones(2, np.float32)
    rows = dev.jagged(given_as([[{"data": shared}] * 2] * 200), leaf)
    addresses = [{int(address) for address in row.read()["data"]} for row in rows]
    assert [len(each) for each in addresses] == [1] * 200
    assert len(set.union(*addresses)) == 200


def test_rows_of_another_type_fit_no_pointer(dev):
    rows = dev.jagged([np.zeros(1, np.float32)])
    with pytest.raises(TypeError, match=r"buffer of float\*"):
        sums(dev, rows, rows.lengths)


def test_an_iterator_may_reuse_one_array_and_is_never_held_whole(dev):
    def generate():
        row = np.empty(256, np.int32)
        for index in range(20_000):
            row[:] = index
            yield row

    before = dev.statistics()
    tracemalloc.start()
    rows = dev.jagged(generate(), "int")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    after = dev.statistics()
    assert peak < 2**20
    assert after.bytes_uploaded - before.bytes_uploaded > 20_000 * 1024 - 4 * 2**20
    assert after.allocations - before.allocations < 20
    assert sums(dev, rows, rows.lengths) == [256 * index for index in range(20_000)]


def test_persistent_data_is_made_once_among_threads(dev):
    calls, barrier = [], threading.Barrier(8)

    def factory():
        calls.append(1)
        return np.arange(1000)

    def ask(_):
        barrier.wait()
        with dev.persistent("weights", factory) as weights:
            return weights.address

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(ask, range(8)))) == 1
    kept = cubind.device(dev.id).persistent("weights", factory)
    dev.forget("weights")
    assert (len(calls), kept.read()[-1]) == (1, 999)
    with pytest.raises(KeyError, match="weights"):
        dev.forget("weights")


def test_a_factory_that_fails_stores_nothing(dev):
    with pytest.raises(ZeroDivisionError):
        dev.persistent("data", lambda: 1 / 0)
    with pytest.raises(cubind.ArgumentError, match="code that makes it"):
        dev.persistent("data", lambda: dev.persistent("data", list))
    assert dev.persistent("data", lambda: [5]).read().tolist() == [5]
    dev.forget("data")


def test_rows_that_start_at_one_address_keep_their_own_lengths(dev):
    data = dev.array(np.arange(5), "int")
    views = [data[0:2], *[data[2:2]] * 100, data[2:5], data[:5], data[:1]]
    rows = dev.jagged(views[:1])
    for view in views[1:]:
        rows.append(view)
        assert len(rows[-1]) == len(view)
    assert [len(row) for row in rows.read()] == [len(view) for view in views]
    assert ([row.read().tolist() for row in rows[-2:]], rows.type.name) == ([[0, 1, 2, 3, 4], [0]], "int")


@pytest.mark.parametrize("rows", [[], [[], [1]], [None], [[[1], [1, 2]]]])
def test_a_type_is_not_guessed_from_a_row_that_shows_none(host, rows):
    with pytest.raises(cubind.ArgumentError, match="needs a type"):
        host.jagged(rows)
