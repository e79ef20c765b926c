"""Sets a constant, and passes structs whose members are arrays. The host's ints arrive as floats."""

from pathlib import Path

import numpy as np

import cubind

print("devices:", ", ".join(dev.id for dev in cubind.devices()))
dev = cubind.device()
mod = dev.compile(Path(__file__).parents[1] / "kernels/structs.cu")

mod["K"] = 5
ones, zeros, fives = (np.full(10, value, np.int32) for value in (1, 0, 5))
src = dev.array({"A": ones, "B": ones, "C": zeros}, mod.type("Results"))
extra = dev.array({"N": fives}, mod.type("Extra"))
mod.kernel("add")[1, 10](src, extra)

c = src.read(deep=True)["C"]
print("structs: C =", c)
assert c.tolist() == [12.0] * 10
