"""What the collector costs: rebinding a pointer beside other data, and the memory that waits meanwhile."""

from dataclasses import dataclass
from functools import cache
from weakref import WeakSet

import numpy as np

import cubind

from .workload import Rounds, Workload, expect, timed

# Apart from kernels.cu, so that the other rows' module has no pointers in it.
SOURCE = """
struct Span { int n; int* data; };
__device__ int* rebound;
__device__ int* plain;
__device__ Span* spans;
"""
SPAN_BYTES = 16
ARRAY_LENGTH = 1 << 20


@cache
def _spans(count: int) -> list[tuple[int, np.ndarray]]:
    return [(1, row) for row in np.ones((count, 1), np.int32)]


@dataclass(frozen=True)
class Neighbours:
    """What else the module's globals keep alive."""

    words: int = 0
    structs: int = 0
    """Each points to data of its own."""

    @property
    def pointer_bytes(self) -> int:
        return self.structs * SPAN_BYTES

    def load(self, device: cubind.Device) -> cubind.Module:
        module = device.compile(SOURCE)
        if self.words:
            module["plain"] = device.empty(self.words, np.int32)
        if self.structs:
            module["spans"] = _spans(self.structs)
        return module


def rebind(work: Workload, near: Neighbours, length: int) -> Rounds:
    data = np.arange(length, dtype=np.int32)

    def run(pointer: cubind.Symbol) -> None:
        for _ in range(work.count):
            pointer.write(data)

    # The contenders share a device, and so a collector. Each has its neighbours only during its own turn.
    while True:
        with near.load(work.device) as module, module.symbol("rebound") as pointer:
            work.device.statistics()
            seconds, _ = timed(lambda pointer=pointer: run(pointer), work.device.synchronize)
            expect(np.array_equal(module["rebound"].read(), data))
        yield seconds


class _Owner:
    """Stands for another library's array. Statistics would collect, so the bytes are counted by these."""


def waiting(work: Workload, near: Neighbours) -> Rounds:
    memory = work.device.empty((work.count, ARRAY_LENGTH), np.int32)
    alive: WeakSet[_Owner] = WeakSet()
    most = 0
    with near.load(work.device) as module:
        for row in range(work.count):
            alive.add(owner := _Owner())
            module["rebound"] = work.device.wrap_address(
                memory[row].address, ARRAY_LENGTH, np.int32, owner=owner
            )
            del owner
            module["rebound"][0].read()
            most = max(most, len(alive) - 1)
    del memory
    work.device.statistics()
    yield most * ARRAY_LENGTH * 4


def set_slot(work: Workload, slots: int) -> Rounds:
    device, data = work.device, np.ones(4, np.int32)

    def run(table: cubind.Buffer) -> None:
        for step in range(work.count):
            table[step % slots].write(data)
            device.synchronize()

    while True:
        with device.array([device.zeros(4, np.int32) for _ in range(slots)], "int*") as table:
            device.statistics()
            seconds, _ = timed(lambda table=table: run(table))
            expect(table[0].read(deep=True).tolist() == data.tolist())
        yield seconds
