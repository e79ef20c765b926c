"""CuPy, with its scalars and argument tuples made once."""

from collections.abc import Callable

import cupy as cp
import cupyx
import numpy as np

from . import with_cubind
from .workload import (
    ALLOCATION_BYTES,
    CONSTANT_STEP,
    CONSTANTS,
    PLAIN_STEP,
    ROW_LENGTH,
    SIZED_SCALARS,
    SOURCE,
    START_VALUES,
    THREADS,
    Rounds,
    Workload,
    expect_sums,
    step_rounds,
    timed,
    transfer_rounds,
)


def _use(work: Workload) -> Callable[[], None]:
    """Makes the device current, and returns the function that waits for it."""
    device = cp.cuda.Device(work.ordinal)
    device.use()
    return device.synchronize


class _Stepper:
    def __init__(self, work: Workload) -> None:
        self.work = work
        self.synchronize = _use(work)
        self.module = cp.RawModule(code=SOURCE)
        self.step = self.module.get_function("step")
        self.arguments = (
            *(cp.asarray(np.full(THREADS, value, np.float32)) for value in START_VALUES),
            *SIZED_SCALARS,
        )
        self.synchronize()

    def launch_all(self) -> None:
        step, arguments, block = self.step, self.arguments, (THREADS,)
        for _ in range(self.work.count):
            step((1,), block, arguments)

    def rounds(self, run: Callable[[], object], growth: int = PLAIN_STEP) -> Rounds:
        return step_rounds(run, self.synchronize, self.arguments[0].get, growth * self.work.count)


def launch(work: Workload) -> Rounds:
    stepper = _Stepper(work)
    yield from stepper.rounds(stepper.launch_all)


def launch_by_cubind(work: Workload) -> Rounds:
    """cubind is given CuPy's arrays on each launch."""
    _use(work)
    yield from with_cubind.launch(work, cp.from_dlpack)


def graph(work: Workload) -> Rounds:
    stepper = _Stepper(work)
    stream = cp.cuda.Stream(non_blocking=True)
    with stream:
        stream.begin_capture()
        try:
            stepper.launch_all()
        finally:
            captured = stream.end_capture()
    yield from stepper.rounds(lambda: captured.launch(stream))


def write(work: Workload) -> Rounds:
    stepper = _Stepper(work)
    step, arguments, block = stepper.step, stepper.arguments, (THREADS,)
    table = stepper.module.get_global("table")
    pinned = cupyx.empty_pinned((2, 8), np.float64)
    pinned[:] = CONSTANTS
    addresses = [row.ctypes.data for row in pinned] * (work.count // 2)

    def run() -> None:
        for address in addresses:
            table.copy_from_host_async(address, 64)
            step((1,), block, arguments)

    try:
        yield from stepper.rounds(run, CONSTANT_STEP)
    finally:
        # CuPy gives every module of one source the same globals.
        table.memset(0, 64)


def upload_in_place(work: Workload) -> Rounds:
    synchronize = _use(work)
    x = cp.empty(work.count, np.int32)
    x.data.memset(0, x.nbytes)
    yield from transfer_rounds(work, lambda: x.set(work.words), synchronize, lambda: x.get(out=work.scratch))


def upload_new(work: Workload) -> Rounds:
    def run() -> cp.ndarray:
        return cp.asarray(work.words)

    yield from transfer_rounds(work, run, _use(work), lambda: run().get(out=work.scratch))


def download(work: Workload) -> Rounds:
    synchronize = _use(work)
    x = cp.empty(work.count, np.int32)
    x.set(work.words)
    yield from transfer_rounds(work, lambda: x.get(out=work.scratch), synchronize, lambda: work.scratch)


def rows(work: Workload) -> Rounds:
    synchronize = _use(work)
    kernel, host_rows = cp.RawModule(code=SOURCE).get_function("sum_rows"), work.rows(ROW_LENGTH)

    def run() -> tuple[cp.ndarray, ...]:
        lengths = np.fromiter(map(len, host_rows), np.int32, work.count)
        data = cp.asarray(np.concatenate(host_rows))
        starts = np.cumsum(lengths, dtype=np.int64) - lengths
        return data, cp.asarray(data.data.ptr + data.itemsize * starts), cp.asarray(lengths)

    while True:
        seconds, arrays = timed(run, synchronize)
        sums = cp.asarray(np.zeros(work.count, np.int64))
        kernel(((work.count + 255) // 256,), (256,), (*arrays[1:], sums, np.int32(work.count)))
        expect_sums(sums.get(), ROW_LENGTH)
        del arrays
        yield seconds


def allocate(work: Workload, typed: bool) -> Rounds:
    synchronize, empty, alloc, dtype = _use(work), cp.empty, cp.cuda.alloc, np.dtype(np.uint8)

    def run_typed() -> None:
        for _ in range(work.count):
            empty(ALLOCATION_BYTES, dtype)

    def run_untyped() -> None:
        for _ in range(work.count):
            alloc(ALLOCATION_BYTES)

    while True:
        yield timed(run_typed if typed else run_untyped, synchronize)[0]
