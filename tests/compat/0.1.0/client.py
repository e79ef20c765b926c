"""A user's script as of this release. It runs in its own folder, and must never need a change."""

import pickle
from pathlib import Path

import numpy as np

import cubind


def use(dev, mod):
    assert mod.typed
    assert mod["sim::answer"] == 42
    Params = mod.type("sim::Params")
    assert (Params.size, Params.alignment) == (64, 16)
    assert [field.offset for field in Params.fields] == [0, 16, 32, 33, 33, 36, 40]

    mod["sim::params"] = {
        "tag": 7,
        "gravity": (0, -1, 0, 0),
        "mode": "Fast",
        "low": 5,
        "high": 30,
        "word": {"real": 0.5},
        "grid": np.arange(6).reshape(2, 3),
    }
    mod.update({"sim::params.gravity.y": -9.5})
    out = dev.zeros(6, np.float64)
    mod.kernel("sim::report")[1, 1](out)
    assert out.read().tolist() == [7, -9.5, 200, 305, 0.5, 5]
    assert mod.symbol("sim::params.mode").read().name == "Fast"

    mod["sim::A"] = np.arange(4)
    step = mod.kernel("increment")[1, 4].bind(by=0.25)
    step.repeat(40)
    step(by=1)
    with dev.record() as graph:
        step()
    graph.repeat(4)
    assert mod["sim::A"].read().tolist() == [12, 13, 14, 15]

    result = np.zeros(1, np.int32)
    mod.kernel("difference").over(1)(cubind.inout(result), pair=(2, 9))
    assert result[0] == 7

    last = {"n": 1, "data": [4], "next": None}
    rows = dev.array({"n": 2, "data": [1, 2], "next": last}, mod.type("sim::Row"))
    with dev.empty(1, "float") as total:
        mod.kernel("total")[1, 1](total, rows)
        assert total.read()[0] == 7
    assert rows.read(deep=True)["next"] == last

    jagged = dev.persistent("rows", lambda: dev.jagged([[1, 2, 3], [], [4]], np.int32))
    sums, stream = dev.zeros(3, np.int64), dev.stream()
    mod.kernel("sum_rows")[1, 3, None, stream](jagged, jagged.lengths, sums)
    stream.synchronize()
    assert sums.read().tolist() == [6, 0, 4]
    dev.forget("rows")

    x = dev.array(range(6), "int")
    mod.kernel("reverse<int>")[1, 4, 16](x[2:])
    assert x.read().tolist() == [0, 1, 5, 4, 3, 2]

    for kind, slip in [
        (cubind.TypeMismatchError, lambda: mod.kernel("sim::report")[1, 1](x)),
        (cubind.BadValueError, lambda: mod.update({"sim::params.low": 8})),
        (cubind.NotFoundError, lambda: mod["sim::anser"]),
        (cubind.ArgumentError, lambda: mod.kernel("reverse<int>")[1, 4](x)),
    ]:
        try:
            slip()
        except kind:
            continue
        raise AssertionError(f"no {kind.__name__}")


device = cubind.device()
use(device, device.compile(Path("kernels.cu")))
use(device, device.load("saved.program"))
use(device, device.load(pickle.loads(Path("saved.pickle").read_bytes())))
