"""Streams, events, and the order of work."""

import ctypes

import numpy as np
import pytest

SOURCE = """
__device__ int value;
__device__ void pause(long long cycles) { for (long long start = clock64(); clock64() - start < cycles;) {} }
__global__ void slow_copy(int* to, const int* from, long long cycles) { pause(cycles); *to = *from; }
__global__ void slow_add(int* out, long long cycles) { pause(cycles); *out += value; }
"""
LONG = 100_000_000


@pytest.fixture
def mod(dev):
    with dev.compile(SOURCE) as module:
        yield module


def test_work_with_no_stream_is_ordered_with_every_stream(dev, mod):
    stream = dev.stream()
    out = dev.zeros((), "int")
    add = mod.kernel("slow_add")[1, 1, None, stream]
    for value in (3, 70):
        mod["value"] = value
        add(out, LONG // 10)
    assert out.read() == 73
    assert stream.done


def test_writes_on_a_stream_stay_in_its_order(dev, mod):
    stream = dev.stream()
    out = dev.zeros((), "int", stream)
    add = mod.kernel("slow_add")[1, 1, None, stream]
    add(out, LONG // 10)
    for value in range(5000):
        mod.symbol("value").write(value, stream)
        add(out, 0)
    assert out.read(stream=stream) == sum(range(5000))


def test_an_event_orders_two_streams_and_times_them(dev, mod):
    first, second = dev.stream(), dev.stream()
    a, b, c = dev.array(5, "int"), dev.zeros((), "int"), dev.zeros((), "int")
    copy = mod.kernel("slow_copy")
    start = dev.event(first)
    copy[1, 1, None, first](b, a, LONG)
    middle = dev.event(first)
    second.wait(middle)
    copy[1, 1, None, second](c, b, 0)
    assert c.read(stream=second) == 5
    assert middle.done
    assert middle.seconds_since(start) > 0


@pytest.mark.parametrize("release_stream", [False, True])
def test_a_free_waits_for_work_on_another_stream(dev, mod, release_stream):
    slow, other = dev.stream(), dev.stream()
    data, out = dev.array([5], "int"), dev.zeros((), "int")
    mod.kernel("slow_copy")[1, 1, None, slow](out, data, LONG)
    if release_stream:
        slow.release()
    data.release()
    reused = [dev.array([-1], "int", other) for _ in range(32)]
    assert (out.read(), len(reused)) == (5, 32)


def test_a_free_makes_no_stream_wait_for_another(gpu):
    # The first kernel ends only once the second stream's has run, or else gives up.
    mod = gpu.compile("""
        __global__ void await(volatile int* flag, int* seen) {
          for (long long start = clock64(); !*flag && clock64() - start < 20000000000LL;) {}
          *seen = *flag;
        }
        __global__ void signal(int* flag, const int* from) { *flag = *from; }""")
    waiting, signalling = gpu.stream(), gpu.stream()
    flag, seen, doomed = gpu.zeros((), "int"), gpu.zeros((), "int"), gpu.zeros(1, "int")
    wait, signal = mod.kernel("await"), mod.kernel("signal")
    # The driver may wait for the whole GPU when it first pins memory or runs a kernel.
    signal[1, 1, None, signalling](flag, [0])
    gpu.synchronize()
    wait[1, 1, None, waiting](flag, seen)
    doomed.release()
    signal[1, 1, None, signalling](flag, gpu.array([1], "int", signalling))
    assert seen.read() == 1


def test_the_callers_context_is_restored(gpu):
    cuda = ctypes.CDLL("libcuda.so.1")
    previous, own, current = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    assert cuda.cuCtxGetCurrent(ctypes.byref(previous)) == 0
    assert cuda.cuCtxCreate_v2(ctypes.byref(own), 0, 0) == 0
    try:
        assert gpu.array(np.arange(3)).read().tolist() == [0, 1, 2]
        cuda.cuCtxGetCurrent(ctypes.byref(current))
        assert current.value == own.value
    finally:
        cuda.cuCtxDestroy_v2(own)
        cuda.cuCtxSetCurrent(previous)
