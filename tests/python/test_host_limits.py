"""A host that is short of memory, and what NumPy cannot express, give cubind's errors."""

import collections
import textwrap

import numpy as np
import pytest

import cubind

SOURCE = """
struct Long { char a[3ull << 30]; };
struct Wide { char a[1 << 30], b[1 << 30], c[1 << 30]; };
struct Widened { char a[(1u << 31) - 16]; long long x : 1, y : 1, z : 1; };
"""
PRELUDE = """
import gc, resource
import numpy as np, pytest, cubind

MIB = 2**20
dev = cubind.device("host")

def leave(free):
    in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + free,) * 2)
"""


@pytest.fixture
def run(python):
    def run(script):
        result = python(PRELUDE + textwrap.dedent(script))
        assert (result.returncode, result.stderr) == (0, "")

    return run


def test_a_host_that_is_short_of_memory_raises_out_of_memory(run):
    run("""
        x, wide = dev.empty(256 * MIB, "char"), dev.zeros(4 * MIB, "__int128")
        leave(80 * MIB)
        for action in (
            x.read,
            wide.read,
            lambda: x[: 32 * MIB].read(dtype=np.float64),
            lambda: dev.array(range(10**12)),
            lambda: dev.array(range(10**12), "int"),
            lambda: dev.jagged([range(10**12)]),
            lambda: x.write(range(10**12)),
        ):
            with pytest.raises(cubind.OutOfMemoryError, match="the host is out of memory for"):
                action()
        assert x[:4].read().shape == (4,)
    """)


def test_a_read_collects_garbage_and_tries_again(run):
    run("""
        gc.disable()
        x, cycle = dev.empty(256 * MIB, "char"), [dev.empty(256 * MIB, "char")]
        cycle.append(cycle)
        del cycle
        leave(128 * MIB)
        assert x.read().shape == (256 * MIB,)
    """)


def test_describing_a_value_starts_again_after_memory_ran_short(host):
    shortages = [MemoryError()]

    class ShortOnce(collections.UserList):
        def __iter__(self):
            if shortages:
                raise shortages.pop()
            return iter(self.data)

    module, shared = host.compile("__device__ int *first, **rows;"), [1, 2]
    module.update({"first": shared, "rows": [[3], shared, ShortOnce([4])]})
    rows = module.symbol("rows").read(deep=True)
    assert [row.tolist() for row in rows] == [[3], [1, 2], [4]]
    assert module["rows"][1].read().address == module["first"].address


@pytest.mark.parametrize("kind", ["int", None])
def test_a_range_too_long_to_count_is_refused(host, kind):
    with pytest.raises(cubind.BadValueError, match="too many items"):
        host.array(range(10**20), kind)
    with pytest.raises(cubind.Error):
        host.jagged([range(10**20)], kind)


@pytest.mark.parametrize("name", ["Long", "Wide", "Widened", "int" + "[1]" * 100], ids=lambda name: name[:7])
def test_a_type_that_numpy_cannot_express_is_refused(host, name):
    module = host.compile(SOURCE, types=["Long", "Wide", "Widened"])
    x = host.empty(0, module.type(name))
    for action in (lambda: x.dtype, x.read, lambda: x.read(dtype="float")):
        with pytest.raises(cubind.UnsupportedError, match="NumPy has no dtype for"):
            action()
    if name != "Widened":
        with pytest.raises(cubind.UnsupportedError, match="NumPy has no dtype for"):
            _ = x.type.dtype


@pytest.mark.parametrize(
    "action",
    [
        lambda dev: dev.zeros((0, 2**61), "int").read(),
        lambda dev: dev.zeros((0, 2**61), "char").read(dtype=np.float64),
        lambda dev: dev.zeros((1,) * 32, "int" + "[1]" * 33).read(),
        lambda dev: dev.pinned((0, 2**62, 4), "int"),
        lambda dev: dev.pinned((1,) * 70, "int"),
    ],
)
def test_a_shape_that_numpy_cannot_express_is_refused(host, action):
    with pytest.raises(cubind.UnsupportedError, match="NumPy has no"):
        action(host)
