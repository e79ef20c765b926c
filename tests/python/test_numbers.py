"""Numbers convert by value."""

import enum
import math
import pickle

import ml_dtypes
import numpy as np
import pytest

import cubind

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
SMALL_FLOATS = [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
SOURCE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
enum class Mode : unsigned char { Slow = 1, Fast = 200 };
enum Sign { Minus = -1, Plus = 1 };
__device__ Mode mode;
__device__ __int128 big;
__device__ unsigned __int128 huge;
__device__ bool flag;
__global__ void small(float* out, __half h, __nv_bfloat16 b, __nv_fp8_e4m3 e, __nv_fp8_e5m2 f) {
  out[0] = __half2float(h); out[1] = __bfloat162float(b); out[2] = float(e); out[3] = float(f);
}
__global__ void halves(__half* data) {}
__global__ void wide(unsigned long long* out, __int128 x, unsigned long long y) {
  out[0] = x >> 64; out[1] = x; out[2] = y;
}
__global__ void enums(int* out, Mode m, Sign s) { out[0] = int(m); out[1] = s; }
"""


@pytest.mark.parametrize("source", INTEGERS)
@pytest.mark.parametrize("target", INTEGERS)
def test_integers_fit_or_are_refused(host, source, target):
    given, wanted = np.iinfo(source), np.iinfo(target)
    for value in {given.min, given.max, wanted.min, wanted.max, wanted.min - 1, wanted.max + 1}:
        if not given.min <= value <= given.max:
            continue
        data = np.array([0, value], source)
        if wanted.min <= value <= wanted.max:
            assert host.array(data, target).read().tolist() == [0, value]
        else:
            with pytest.raises(ValueError, match=rf"'data\[1\]' .* got {value} "):
                host.array(data, target)


@pytest.mark.parametrize("value", [1.0, np.float32(2), np.float16(3), np.array([1.0]), [1, 2.0]])
def test_a_float_never_becomes_an_integer(host, value):
    with pytest.raises(TypeError, match="never becomes an integer"):
        host.array(value, np.int32)


def test_floats_round_unless_they_overflow(host):
    assert host.array([0.1, 1e-60, math.inf], "float").read().tolist() == [np.float32(0.1), 0, math.inf]
    assert math.isnan(host.array(math.nan, "float").read())
    with pytest.raises(ValueError, match=r"1e\+39.*overflows"):
        host.array(1e39, "float")


def test_a_large_integer_is_rounded_once(host):
    # Through a double this would be a tie, and round down to 2**60.
    value = 2**60 + 2**36 + 1
    assert int(host.array(np.array(value, ">i8"), "float").read()) == 2**60 + 2**37
    assert int(host.array(value, "float").read()) == 2**60 + 2**37


@pytest.mark.parametrize("small", SMALL_FLOATS)
def test_small_floats_convert_as_their_reference_does(host, small):
    bits = f"u{np.dtype(small).itemsize}"
    with np.errstate(all="ignore"):
        every = np.arange(np.iinfo(bits).max + 1, dtype=bits).view(small)
        np.testing.assert_array_equal(host.array(every, np.float64).read(), every.astype(np.float64))
        finite = np.unique(every.astype(np.float64)[np.isfinite(every.astype(np.float64))])
        ties = ((finite[1:] + finite[:-1]) / 2).astype(np.float32)
        values = np.concatenate(
            [finite.astype(np.float32), ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)]
        )
        converted = host.array(values, small).read()
        assert converted.dtype == small
        np.testing.assert_array_equal(converted.view(bits), values.astype(small).view(bits))
    with pytest.raises(ValueError, match="overflows"):
        host.array(finite[-1] * 1.2, small)


def test_small_floats_arrive_by_value(dev):
    out = dev.zeros(4, "float")
    dev.compile(SOURCE).kernel("small")[1, 1](out, 1.5, -2, 0.25, np.float16(4))
    assert out.read().tolist() == [1.5, -2, 0.25, 4]


@pytest.mark.parametrize("other", ["bfloat16", "unsigned short", "short"])
def test_half_is_a_type_of_its_own(dev, other):
    kernel = dev.compile(SOURCE).kernel("halves")
    kernel[1, 1](dev.zeros(1, np.float16))
    with pytest.raises(TypeError, match=r"is __half\* but got a buffer of"):
        kernel[1, 1](dev.zeros(1, other))


def test_integers_of_128_bits_are_written_and_read(dev):
    mod = dev.compile(SOURCE)
    mod.update({"big": -(2**127), "huge": 2**128 - 1})
    assert (mod["big"], mod["huge"]) == (-(2**127), 2**128 - 1)
    out = dev.zeros(3, np.uint64)
    mod.kernel("wide")[1, 1](out, 5 * 2**64 + 7, 2**64 - 1)
    assert out.read().tolist() == [5, 7, 2**64 - 1]
    assert dev.array([1, -(2**100)], "__int128").read().tolist() == [1, -(2**100)]
    for name, value in [("big", 2**127), ("huge", -1), ("huge", 2**128)]:
        with pytest.raises(ValueError, match=name):
            mod[name] = value


def test_a_bool_takes_only_zero_or_one(dev):
    mod = dev.compile(SOURCE)
    mod["flag"] = 1
    assert mod["flag"] is True
    with pytest.raises(ValueError, match="0 to 1"):
        mod["flag"] = 2


def test_enums_take_a_name_or_a_number(dev):
    mod = dev.compile(SOURCE)
    out = dev.zeros(2, "int")
    for fast in [
        "Fast",
        "Mode::Fast",
        200,
        enum.Enum("Speed", "Fast").Fast,
        enum.IntEnum("N", {"Any": 200}).Any,
    ]:
        out.fill(0)
        mod.kernel("enums")[1, 1](out, fast, "Minus")
        assert out.read().tolist() == [200, -1]
    mod["mode"] = "Fast"
    assert (mod["mode"], mod["mode"].name) == (200, "Fast")
    with pytest.raises(ValueError, match="Did you mean 'Fast'"):
        mod["mode"] = "Fest"
    with pytest.raises(ValueError, match="Sign::Fast"):
        mod["mode"] = "Sign::Fast"
    with pytest.raises(ValueError, match="0 to 255"):
        mod["mode"] = 256


@pytest.mark.parametrize(
    "arrange",
    [
        np.transpose,
        lambda a: a[::-1, ::2],
        lambda a: a.astype(">i4"),
        np.asfortranarray,
        lambda a: np.broadcast_to(a[0], (3, 4)),
    ],
)
@pytest.mark.parametrize("target", [np.int32, np.float32])
def test_arrays_go_in_logical_order(dev, arrange, target):
    data = arrange(np.arange(12, dtype=np.int32).reshape(3, 4))
    assert dev.array(data, target).read().tolist() == data.tolist()


def test_complex_numbers_are_pairs(host):
    data = np.array([1 + 2j, 3 - 4j], np.complex64)
    assert host.array(data).read().tolist() == data.tolist()
    assert host.array(data, "double2").read().tolist() == [[1, 2], [3, -4]]


@pytest.mark.parametrize(
    "value", [object(), {1, 2}, np.array(["2020"], "datetime64[Y]"), np.ma.masked_equal([1, 2], 2), "1", None]
)
def test_what_is_no_number_is_refused(host, value):
    with pytest.raises(TypeError, match="new buffer"):
        host.array(value, np.int32)


def test_a_list_with_no_type_keeps_every_value_or_is_refused(host):
    assert host.array([2**63 + 1, 1]).read().tolist() == [2**63 + 1, 1]
    assert host.jagged([[1, 2**63 + 1]]).read()[0].tolist() == [1, 2**63 + 1]
    for data in ([2**63, -1], [np.ma.masked_equal([1, 2], 2)], (np.zeros(1, "f4"), np.zeros(1, "i4"))):
        with pytest.raises(cubind.Error):
            host.array(data)


def test_bytes_fit_only_types_of_one_byte(host):
    text = "é".encode()
    for kind in ("char", "unsigned char", None):
        assert host.array(text, kind).read().tobytes() == text
    for data in (text, bytearray(text), np.array([text]), np.zeros(1, "V4")):
        with pytest.raises(TypeError, match="frombuffer"):
            host.array(data, "float")


def test_a_complex_number_is_not_spread_over_two_floats(host):
    with pytest.raises(TypeError, match="got one complex"):
        host.array(np.array([1 + 2j]), "float")


@pytest.mark.parametrize("bits", [np.uint16(0xFD01), np.uint32(0xFF800001), np.uint64(0xFFF0000000000001)])
def test_a_nan_keeps_its_bits_in_either_byte_order(host, bits):
    nan = np.array([bits]).view(f"f{bits.nbytes}")
    swapped = nan.byteswap().view(nan.dtype.newbyteorder())
    assert host.array(swapped).read().view(bits.dtype) == bits


def test_an_enum_of_bool_takes_only_its_two_values(dev):
    mod = dev.compile("enum class Switch : bool { Off, On }; __device__ Switch one, two[2];")
    mod.update({"one": "On", "two": [1, "Off"]})
    assert (mod["one"].name, mod["two"].tolist()) == ("On", [1, 0])
    with pytest.raises(ValueError, match=r"'one' is Switch but got 2 .* 0 to 1"):
        mod["one"] = 2
    with pytest.raises(ValueError, match=r"'two\[1\]' is Switch but got 2"):
        mod["two"] = np.array([0, 2], np.uint8)


def test_an_enum_that_was_read_fits_no_other_enum(dev):
    mod = dev.compile("enum class A { R, G }; enum class B { G, R }; __device__ A a, copy; __device__ B b;")
    mod["a"] = "G"
    mod["copy"] = mod["a"]
    assert pickle.loads(pickle.dumps(mod["copy"])) == 1
    with pytest.raises(TypeError, match="'b' is B but got one A"):
        mod["b"] = mod["a"]


SOLVERS = """
enum class Solver { Euler, Verlet, runge_kutta };
enum Access : unsigned long long { Read = 1, Write = 2, Top = 1ull << 63 };
struct Settings { int steps; Solver solver; };
__device__ Solver solver, solvers[20];
__device__ Settings settings;
__device__ Access rights;
__device__ short plain;
__global__ void choose(int* out, Solver solver) { *out = int(solver); }
"""


def test_an_int_enum_whose_numbers_contradict_the_devices_is_refused(dev: cubind.Device) -> None:
    mod = dev.compile(SOLVERS)
    euler = enum.IntEnum("Solver", "Euler Verlet").Euler
    out = dev.array([-1], "int")
    choose = mod.kernel("choose")[1, 1]
    bound = choose.bind(out, "Euler")
    for attempt in (
        lambda: mod.update({"solver": euler}),
        lambda: mod.update({"solvers": [euler] * 20}),
        lambda: mod.update({"settings": {"steps": 1, "solver": euler}}),
        lambda: mod.update({"settings": (1, euler)}),
        lambda: mod.symbol("solver").write(euler),
        lambda: dev.array([euler], mod.type("Solver")),
        lambda: choose(out, euler),
        lambda: bound(solver=euler),
    ):
        with pytest.raises(cubind.TypeMismatchError, match="'Euler' is 0, but the host enum's 'Euler' is 1"):
            attempt()
    assert (mod["solver"], mod["settings"]["steps"], out.read()[0]) == (0, 0, -1)
    with pytest.raises(cubind.TypeMismatchError, match=r"'runge_kutta' is 2, .* 'RUNGEKUTTA' is 4"):
        mod["solver"] = enum.IntEnum("Solver", {"EULER": 0, "RUNGEKUTTA": 4}).EULER
    mod["plain"] = euler
    assert mod["plain"] == 1


def test_an_int_enum_that_contradicts_nothing_goes_by_number(dev: cubind.Device) -> None:
    mod = dev.compile(SOLVERS)
    solver = enum.IntEnum("Solver", {"VERLET": 1, "Leapfrog": 2, "Huge": 2**40})
    mod["solver"] = solver.Leapfrog
    assert mod["solver"].name == "runge_kutta"
    with pytest.raises(cubind.BadValueError, match="outside its range"):
        mod["solver"] = solver.Huge
    access = enum.IntFlag("Access", {"READ": 1, "WRITE": 2, "TOP": 2**63})
    mod["rights"] = access.WRITE | access.TOP
    assert mod["rights"] == 2**63 + 2
    with pytest.raises(cubind.TypeMismatchError, match=f"'Top' is {2**63}, .* 'TOP' is {-(2**63)}"):
        mod["rights"] = enum.IntEnum("Access", {"READ": 1, "TOP": -(2**63)}).READ
