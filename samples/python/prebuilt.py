"""Sets the parameters of a prebuilt module by name. Its source supplies the types."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cubind

source = Path(__file__).parents[1] / "kernels/prebuilt.cu"
dev = cubind.device()

with TemporaryDirectory() as folder:
    # Stands in for `nvcc -cubin`.
    target = f"sm_{dev.architecture or 75}"
    cubin = Path(folder, "prebuilt.cubin")
    cubin.write_bytes(cubind.compile(source, targets=[target]).image(target))
    mod = dev.load(cubin, source=source)

mod["param"] = 0.5
mod["params"] = [1, 2, 3, 4, 5, 6, 7, 8]
out = dev.zeros(8, np.float32)
mod.kernel("scale")[1, 8](out)
assert out.read().tolist() == [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4]

message = ""
try:
    mod["parms"] = 1
except cubind.NotFoundError as error:
    message = str(error)
print(f"prebuilt: out = {out.read()}; a misspelling gets: {message}")
assert "params" in message
