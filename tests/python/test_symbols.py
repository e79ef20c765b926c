"""Globals, by name and by path."""

import numpy as np
import pytest

import cubind

SOURCE = """
struct Params { float dt; float3 gravity; int steps; };
__constant__ int count;
__constant__ Params params;
__constant__ float coeffs[6] = {1, 2, 3, 4, 5, 6};
__device__ float4 grid[2][3];
__device__ const int limit = 9;
__device__ float* pointer;
static __device__ int hidden = 4;
namespace sim { __constant__ int table[4]; __device__ double dt; }
namespace { __device__ short anonymous = 5; }
template <class T> __device__ T pi = T(3);
__global__ void put(int* out) { *out = count; }
__global__ void peek(float* out) {
  out[0] = grid[1][2].w; out[1] = sim::table[3]; out[2] = params.dt;
  out[3] = hidden + anonymous + pi<float> + limit;
}
"""


@pytest.fixture
def mod(dev):
    with dev.compile(SOURCE) as module:
        yield module


def test_globals_are_listed_by_their_cpp_names(mod):
    names = {
        "count",
        "params",
        "coeffs",
        "grid",
        "limit",
        "pointer",
        "hidden",
        "sim::table",
        "sim::dt",
        "anonymous",
        "pi<float>",
    }
    assert set(mod.globals) == names
    assert ("sim::dt" in mod, "params.dt" in mod, "nothing" in mod) == (True, True, False)


NAMESAKES = """
__device__ int x = 1;
namespace { __device__ double x = 2; }
namespace a { __device__ int x = 3; namespace { __device__ double x = 4; } typedef int T; }
namespace b { typedef float T; }
__global__ void k(a::T* out, b::T by) { *out = (::x + a::x) * by; }
"""


def test_globals_of_one_name_go_by_their_symbols(dev):
    with dev.compile(NAMESAKES) as mod:
        assert len(set(mod.globals)) == 4
        assert {"x", "_ZN1a1xE"} < set(mod.globals)
        assert (mod["x"], mod["_ZN1a1xE"]) == (1, 3)
        with pytest.raises(KeyError, match=r"several globals are named 'a::x'.*_ZN1a1xE"):
            mod["a::x"]
        assert mod.types == ("T",)


def test_a_kernel_sees_what_paths_wrote(dev, mod):
    mod.update(
        {
            "grid[1][2].w": 7,
            "sim::table[3]": 8,
            "params.dt": 0.5,
            "hidden": 10,
            "anonymous": 20,
            "pi<float>": 30,
        }
    )
    out = dev.zeros(4, "float")
    mod.kernel("peek")[1, 1](out)
    assert out.read().tolist() == [7, 8, 0.5, 69]
    assert mod["grid"].shape == (2, 3, 4)
    assert np.flatnonzero(mod["grid"]).tolist() == [23]


def test_a_slice_of_a_global_array_is_written_and_read(mod):
    mod["coeffs[1:3]"] = [20, 30]
    mod["coeffs[5:]"] = [60]
    mod["coeffs[2:2]"] = []
    assert mod["coeffs"].tolist() == [1, 20, 30, 4, 5, 60]
    assert mod["coeffs[:2]"].tolist() == [1, 20]


@pytest.mark.parametrize(
    ("path", "error", "message"),
    [
        ("cuont", KeyError, "Did you mean 'count'"),
        ("params.gravty", KeyError, "Did you mean 'gravity'"),
        ("coeffs[6]", IndexError, r"float\[6\]"),
        ("coeffs[4:7]", IndexError, "out of range"),
        ("coeffs[3:2]", IndexError, "out of range"),
        ("coeffs[-1]", IndexError, "no index"),
        ("coeffs[18446744073709551615]", IndexError, "out of range"),
        ("coeffs[1", ValueError, "no path"),
        ("count[0]", TypeError, "no elements"),
        ("pointer[0]", TypeError, "stops at a pointer"),
        ("limit", TypeError, "is const"),
        (5, TypeError, "must be a str"),
    ],
)
def test_a_bad_path_is_refused(mod, path, error, message):
    with pytest.raises(error, match=message) as raised:
        mod[path] = 1
    assert isinstance(raised.value, cubind.Error)


def test_a_const_global_can_be_read(mod):
    assert mod["limit"] == 9


def test_update_is_all_or_nothing(dev, mod):
    before = dev.statistics().bytes_in_use
    with pytest.raises(ValueError, match=r"'params\.steps'"):
        mod.update({"count": 6, "pointer": [1, 2], "params.steps": 2**31})
    assert (mod["count"], mod["pointer"], dev.statistics().bytes_in_use) == (0, None, before)


def test_update_sends_adjacent_bytes_as_one_copy(dev, mod):
    before = dev.statistics().uploads
    mod.update({"params.steps": 3, "params.dt": 1, "params.gravity": (4, 5, 6)})
    assert dev.statistics().uploads == before + 1
    assert mod["params"] == {"dt": 1, "gravity": [4, 5, 6], "steps": 3}


def test_update_applies_overlapping_paths_in_order(mod):
    mod.update({"coeffs[2]": 9, "coeffs": [0] * 6, "coeffs[1]": 8})
    assert mod["coeffs"].tolist() == [0, 8, 0, 0, 0, 0]


def test_results_are_read_only(mod):
    with pytest.raises(TypeError, match="copy"):
        mod["params"]["dt"] = 1
    with pytest.raises(ValueError, match="read-only"):
        mod["params"]["gravity"][0] = 1
    with pytest.raises(ValueError, match="read-only"):
        mod["coeffs"][0] = 1


def test_a_resolved_symbol_outlives_its_module(dev):
    with dev.compile(SOURCE) as mod:
        dt = mod.symbol("params.dt")
    dt.write(0.25)
    assert (dt.read(), dt.type.name, dt.nbytes, dt.space) == (0.25, "float", 4, "constant")
    assert dt.read(dtype=np.float64).dtype == np.float64
    with pytest.raises(cubind.ReleasedError):
        mod["count"] = 1


def test_writes_and_launches_stay_in_order(dev, mod):
    count = 5000
    out = dev.zeros(count, "int")
    put, symbol = mod.kernel("put")[1, 1], mod.symbol("count")
    value = np.zeros((), np.int32)
    for index in range(count):
        value[...] = index
        symbol.write(value)
        put(out[index])
    assert out.read().tolist() == list(range(count))


def test_each_load_has_its_own_globals(dev, mod):
    mod["count"] = 3
    assert dev.compile(SOURCE)["count"] == 0
