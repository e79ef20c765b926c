"""Twelve ordinary slips, most of which give wrong numbers and no error where bytes are moved unchecked."""

import numpy as np
import pytest

import cubind

SOURCE = """
struct Padded { char c; double d; };
struct Aligned { float x; float4 v; };
__constant__ float table[4];
__device__ float* A;
__global__ void first(float* data) { data[0] = 1; }
__global__ void put_float(double* out, float value) { *out = value; }
__global__ void put_int(double* out, int value) { *out = value; }
__global__ void padded(double* out, Padded p) { out[0] = p.c; out[1] = p.d; }
__global__ void aligned(double* out, Aligned a) { out[0] = a.x; out[1] = a.v.x; out[2] = a.v.w; }
__global__ void from_table(double* out) { out[threadIdx.x] = table[threadIdx.x]; }
__global__ void from_pointer(double* out) { out[threadIdx.x] = A[threadIdx.x]; }
"""


@pytest.fixture
def mod(dev):
    with dev.compile(SOURCE) as module:
        yield module


def result(mod, kernel, count, *arguments, threads=1):
    out = mod.device.zeros(count, np.float64)
    mod.kernel(kernel)[1, threads](out, *arguments)
    return out.read().tolist()


@pytest.mark.parametrize(("dtype", "name"), [(np.int32, "int"), (np.float64, "double")])
def test_a_device_array_of_another_type_is_refused(dev, mod, dtype, name):
    data = dev.zeros(4, dtype)
    with pytest.raises(
        TypeError, match=rf"first\(\): argument 1 'data' is float\* but got a buffer of {name}\b"
    ):
        mod.kernel("first")[1, 1](data)
    assert not data.read().any()


def test_a_strided_view_is_refused(dev, mod):
    with pytest.raises(ValueError, match="strided view"):
        mod.kernel("first")[1, 1](dev.zeros(8, np.float32)[::2])


def test_another_librarys_strided_view_is_refused(gpu):
    cupy = pytest.importorskip("cupy")
    data = cupy.zeros(8, np.float32)
    with pytest.raises(cubind.Error, match="argument 1"):
        gpu.compile(SOURCE).kernel("first")[1, 1](data[::2])
    assert not data.any()


def test_a_python_float_arrives_as_float(mod):
    assert result(mod, "put_float", 1, 1.5) == [1.5]


def test_an_integer_arrives_as_float(mod):
    assert result(mod, "put_float", 1, np.int32(3)) == [3.0]


def test_an_integer_that_does_not_fit_is_refused(mod):
    with pytest.raises(ValueError, match=r"'value' is int but got 1099511627776.*2147483647"):
        result(mod, "put_int", 1, 2**40)


def test_a_missing_argument_is_named(mod):
    with pytest.raises(TypeError, match=r"missing argument 2 'value' \(int\)"):
        result(mod, "put_int", 1)


def test_an_extra_argument_is_refused(mod):
    with pytest.raises(TypeError, match="got 3 arguments but takes 2"):
        result(mod, "put_int", 1, 1, 2)


def test_an_unpadded_record_is_repacked(mod):
    record = np.array((7, 2.5), [("c", "i1"), ("d", "f8")])
    assert record.itemsize == 9
    assert result(mod, "padded", 2, record) == [7, 2.5]


def test_a_struct_without_the_vectors_alignment_is_repacked(mod):
    record = np.array((1, (2, 3, 4, 5)), [("x", "f4"), ("v", "f4", 4)])
    assert (record.itemsize, mod.type("Aligned").size) == (20, 32)
    assert result(mod, "aligned", 3, record) == [1, 2, 5]


def test_doubles_convert_for_a_float_array_but_too_few_are_refused(mod):
    mod["table"] = np.array([1.0, 2.0, 3.0, 4.0])
    with pytest.raises(ValueError, match=r"table\[0:2\]"):
        mod["table"] = np.array([8.0, 9.0])
    assert result(mod, "from_table", 4, threads=4) == [1, 2, 3, 4]


@pytest.mark.parametrize("count", [2, 5])
def test_array_data_for_a_pointer_is_uploaded_and_bound(mod, count):
    mod["A"] = np.arange(1, count + 1, dtype=np.float32)
    assert result(mod, "from_pointer", count, threads=count) == list(range(1, count + 1))


def test_a_released_memoryview_is_refused(host):
    view = memoryview(bytearray(4))
    view.release()
    for use in (host.array, host.load, cubind.inout):
        with pytest.raises(cubind.BadValueError, match="released"):
            use(view)
