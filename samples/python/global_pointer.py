"""Points a global at memory whose size is chosen at run time."""

from pathlib import Path

import numpy as np

import cubind

dev = cubind.device()
mod = dev.compile(Path(__file__).parents[1] / "kernels/global_pointer.cu")

mod["A"] = dev.zeros(100, np.float32)  # The module keeps it alive.
mod.kernel("increment")[1, 100].bind(theta=0.25).repeat(4000)

a = mod["A"].read()
print(f"global_pointer: A = {a[0]} ... {a[-1]}")
assert a.tolist() == [1000] * 100

mod["A"] = np.arange(3)  # Uploaded as float, and then bound.
assert mod["A"].read().tolist() == [0, 1, 2]
