"""A call that runs out of memory gets a second try only where that cannot run a kernel twice."""

import numpy as np
import pytest

import cubind
from cubind import _capi, _native

SOURCE = """
__device__ int runs;
__device__ const int* data;
__global__ void count(const int* in, int* out) { ++runs; }
"""


@pytest.fixture
def fails_once_at_its_end(monkeypatch):
    """Makes a C function do its work and then report that memory is short, the first time."""

    def plan(name):
        function, statuses = getattr(_native.lib, name), [_capi.OUT_OF_MEMORY]
        monkeypatch.setattr(
            _native.lib, name, lambda *arguments: function(*arguments) or (statuses.pop() if statuses else 0)
        )
        return statuses

    return plan


def replay(dev, launcher):
    with dev.record() as graph:
        launcher(None, None)
    return graph


@pytest.mark.parametrize(
    ("function", "work", "runs"),
    [
        ("cubind_launch_repeat", lambda dev, k: k.bind(None, None).repeat(3), 3),
        ("cubind_graph_launch", lambda dev, k: replay(dev, k).launch(), 1),
        ("cubind_graph_launch", lambda dev, k: replay(dev, k).repeat(3), 3),
        ("cubind_kernel_launch", lambda dev, k: k(None, cubind.inout(np.zeros(1, np.int32))), 1),
        ("cubind_launch_run_with", lambda dev, k: k.bind(None, None)(out=cubind.inout(np.zeros(1, "i"))), 1),
    ],
)
def test_work_that_has_begun_is_not_begun_again(host, fails_once_at_its_end, function, work, runs):
    module = host.compile(SOURCE)
    fails_once_at_its_end(function)
    with pytest.raises(MemoryError):
        work(host, module.kernel("count")[1, 1])
    assert module["runs"] == runs


def test_a_copy_onto_its_own_source_is_not_begun_again(host, fails_once_at_its_end):
    x = host.array(np.arange(4))
    fails_once_at_its_end("cubind_buffer_write")
    with pytest.raises(MemoryError):
        x[1:].write(x[:3])
    assert x.read().tolist() == [0, 0, 1, 2]


def test_an_upload_gets_a_second_try(host, fails_once_at_its_end):
    module = host.compile(SOURCE)
    left = fails_once_at_its_end("cubind_symbol_write")
    module["data"] = range(3)
    assert not left
    assert module["data"].read().tolist() == [0, 1, 2]
