"""The work that every contender is given, and the results that it must produce."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import TypeVar

import numpy as np

import cubind

SOURCE = Path(__file__).with_name("kernels.cu").read_text()

# c/workload.h has the same values, and explains them.
THREADS, DT, GAIN, OFFSET, SEED = 32, 0.5, 0.25, 7, 6
START_VALUES = (0, 1, 2)
PLAIN_STEP, CONSTANT_STEP = 2, 5
CONSTANTS = (np.full(8, 1.0), np.full(8, 2.0))
ALLOCATION_BYTES = 1 << 20
ROW_LENGTH, ROW_STRIDE, SPAN_LENGTH = 256, 264, 4

SIZED_SCALARS = (np.int32(THREADS), np.float32(DT), np.float32(GAIN), np.int32(OFFSET), np.int64(SEED))

T = TypeVar("T")
Rounds = Generator[float, None, None]
"""A contender: sets itself up, and then does the work, checks it and yields its cost for each round."""


@dataclass(frozen=True)
class Workload:
    device: cubind.Device
    count: int
    """Of steps, words, rows or structs."""
    word_count: int

    @property
    def ordinal(self) -> int:
        return int(self.device.id.removeprefix("cuda:"))

    @property
    def target(self) -> str:
        return f"sm_{self.device.architecture or 75}"

    @property
    def words(self) -> np.ndarray:
        return _words(self.word_count)

    @property
    def scratch(self) -> np.ndarray:
        return _scratch(self.word_count)

    def rows(self, length: int) -> list[np.ndarray]:
        return list(self.words[: self.count * ROW_STRIDE].reshape(-1, ROW_STRIDE)[:, :length])


@cache
def _words(count: int) -> np.ndarray:
    return np.arange(count, dtype=np.int32)


@cache
def _scratch(count: int) -> np.ndarray:
    return np.full(count, -1, np.int32)


def expect(is_right: object) -> None:
    if not is_right:
        raise AssertionError("wrong result")


def expect_sums(sums: np.ndarray, length: int) -> None:
    firsts = np.arange(len(sums), dtype=np.int64) * ROW_STRIDE
    expect(np.array_equal(sums, length * firsts + length * (length - 1) // 2))


def timed(work: Callable[[], T], synchronize: Callable[[], object] = lambda: None) -> tuple[float, T]:
    start = perf_counter()
    result = work()
    synchronize()
    return perf_counter() - start, result


def step_rounds(
    work: Callable[[], object], synchronize: Callable[[], object], read: Callable[[], np.ndarray], growth: int
) -> Rounds:
    """Rounds of `work`, which must add `growth` to each element that `read` returns."""
    total = 0
    while True:
        seconds, _ = timed(work, synchronize)
        total += growth
        expect((read() == total).all())
        yield seconds


def transfer_rounds(
    work: Workload,
    move: Callable[[], object],
    synchronize: Callable[[], object],
    read: Callable[[], np.ndarray],
) -> Rounds:
    """Rounds of `move`. Checking costs more than a round, and so is done once."""
    work.scratch.fill(-1)
    seconds, _ = timed(move, synchronize)
    expect(np.array_equal(read(), work.words))
    yield seconds
    while True:
        yield timed(move, synchronize)[0]
