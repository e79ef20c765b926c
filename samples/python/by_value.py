"""Passes a struct by value, in each form that a Python program may have it."""

import ctypes
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import cubind


@dataclass
class Pair:
    first: int
    second: int


class CPair(ctypes.Structure):
    _fields_ = (("first", ctypes.c_int), ("second", ctypes.c_int))


dev = cubind.device()
mod = dev.compile(Path(__file__).parents[1] / "kernels/by_value.cu")
take_second = mod.kernel("take_second")[4, 100]

records = np.array([(1, 2)], [("first", np.int32), ("second", np.int32)])
forms = [records[0], records.reshape(()), records, {"first": 1, "second": 2}, (1, 2), Pair(1, 2), CPair(1, 2)]
for pair in forms:
    out = dev.zeros(400, np.int32)
    take_second(out, pair)
    seen = out.read()
    assert seen.tolist() == [2] * 400

print(f"by_value: out = {seen[0]} ... {seen[-1]}, from each of {len(forms)} forms")
