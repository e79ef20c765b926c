"""Uploads a matrix row by row on the first call, and finds it on the device on later ones."""

from pathlib import Path

import numpy as np

import cubind

dev = cubind.device()
kernel = dev.compile(Path(__file__).parents[1] / "kernels/persistent.cu").kernel("sum_rows")


def sum_rows(sums: cubind.Buffer) -> None:
    rows = dev.persistent("matrix", lambda: dev.jagged((np.arange(10) + 10 * i for i in range(5)), np.int32))
    kernel[1, 5](rows, rows.lengths, sums)


with dev.zeros(5, np.int64) as sums:
    sum_rows(sums)
    first = dev.statistics()
    sum_rows(sums)
    later = dev.statistics()
    assert (later.allocations, later.bytes_uploaded) == (first.allocations, first.bytes_uploaded)
    print(f"persistent: sums = {sums.read()}, with one upload for two calls")
    assert sums.read().tolist() == [45, 145, 245, 345, 445]

dev.forget("matrix")
assert dev.statistics().bytes_in_use == 0
