"""Recorded work."""

import concurrent.futures
import gc

import numpy as np
import pytest

import cubind

SOURCE = """
__constant__ float gain;
__device__ float* A;
__global__ void add(float* x, float by) { x[threadIdx.x] += by * gain; }
__global__ void from_global(float* x) { x[threadIdx.x] += A[threadIdx.x]; }
__global__ void from_host(float* x, const float* y) { x[threadIdx.x] += y[threadIdx.x]; }
"""


@pytest.fixture
def mod(dev):
    with dev.compile(SOURCE) as module:
        yield module


def test_recorded_work_runs_only_when_launched_and_in_order(dev, mod):
    x, y = dev.zeros(4, "float"), dev.zeros(4, "float")
    add = mod.kernel("add")[1, 4]
    data = np.array([1, 2, 3, 4], np.float32)
    with dev.record() as graph:
        x.write(data)
        mod["gain"] = 10
        add(x, 1)
        mod.update({"gain": 100})
        add.bind(x, 1).repeat(3)
        y.fill(-1)
        y[::2].write(x[:2])
    data[:] = 0
    assert (mod["gain"], x.read().any()) == (0, False)
    for stream in (None, dev.stream()):
        graph.launch(stream)
        assert y.read().tolist() == [311, -1, 312, -1]


def test_a_replay_sees_symbols_written_between_replays(dev, mod):
    x = dev.zeros(1, "float")
    with dev.record() as graph:
        mod.kernel("add")[1, 1](x, 1)
        mod.kernel("add")[1, 1].bind(x, 1)(by=2)
    for gain, times in [(1, 1), (2, 1000), (3, 1000), (4, 0), (5, 37)]:
        mod["gain"] = gain
        graph.repeat(times)
    assert x.read().tolist() == [3 * (1 + 2000 + 3000 + 185)]


def test_a_graph_owns_what_it_mentions(dev):
    x = dev.zeros(2, "float")
    with dev.compile(SOURCE) as mod, dev.record() as graph:
        mod["A"] = [1, 2]
        mod.kernel("from_global")[1, 2](x)
        mod.kernel("from_host")[1, 2](x, [10, 20])
        mod.kernel("from_host")[1, 2](x, dev.array([100, 200], "float"))
    gc.collect()
    others = [dev.zeros(2, "float") for _ in range(16)]
    graph.repeat(2)
    assert (x.read().tolist(), len(others)) == ([222, 444], 16)


def test_a_recorded_binding_outlives_its_graph(dev, mod):
    with dev.record() as graph:
        mod["A"] = [1, 2]
    mod["A"] = None
    dev.statistics()
    graph.launch()
    graph.release()
    assert mod["A"].read().tolist() == [1, 2]


def test_a_graph_can_be_recorded_into_another(dev, mod):
    x = dev.zeros(1, "float")
    mod["gain"] = 1
    with dev.record() as inner:
        mod.kernel("add")[1, 1](x, 1)
    with dev.record() as outer:
        inner.repeat(3)
    inner.release()
    outer.repeat(2)
    assert x.read().tolist() == [6]


def test_a_long_chain_of_nested_graphs_is_released_without_recursion(host):
    x = host.zeros(1, "int")
    with host.record() as graph:
        x.fill(1)
    for _ in range(200_000):
        with host.record() as outer:
            graph.launch()
        graph = outer
    graph.launch()
    graph.release()
    assert x.read().tolist() == [1]


@pytest.mark.parametrize(
    "action",
    [
        lambda dev, mod: mod["gain"],
        lambda dev, mod: dev.zeros(1, "int").read(),
        lambda dev, mod: dev.synchronize(),
        lambda dev, mod: dev.stream().synchronize(),
        lambda dev, mod: dev.event(),
        lambda dev, mod: dev.record().__enter__(),
    ],
)
def test_what_would_not_be_replayed_is_refused_and_ends_the_recording(dev, mod, action):
    with pytest.raises(cubind.ArgumentError, match="while recording"), dev.record():
        action(dev, mod)
    mod["gain"] = 1
    assert mod["gain"] == 1


def test_another_threads_work_is_not_recorded(dev):
    x = dev.zeros(1, "int")
    with dev.record() as graph, concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(x.fill, 5).result()
    assert x.read().tolist() == [5]
    x.fill(0)
    graph.launch()
    assert x.read().tolist() == [0]
