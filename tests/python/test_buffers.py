"""Buffers, their views, and the copies between them."""

import copy

import numpy as np
import pytest

import cubind

SOURCE = """
__global__ void floats(float* p) { p[0] = 1; }
__global__ void vectors(float4* p) { p[0].w = 1; }
__global__ void rows(float (*p)[3]) { p[1][0] = 1; }
__global__ void anything(void* p) { *static_cast<char*>(p) = 1; }
"""
VIEWS = [
    lambda a: a[1],
    lambda a: a[1:3],
    lambda a: a[::2, 1::3],
    lambda a: a[..., -1],
    lambda a: a[:, 2, ::4],
    lambda a: a.T,
    lambda a: a.reshape(-1, 12)[::3],
    lambda a: a[9:],
]


def test_a_buffer_describes_itself(dev):
    vectors = dev.zeros((2, 3), "float4")
    assert (vectors.shape, vectors.size, vectors.nbytes, len(vectors)) == ((2, 3), 6, 96, 2)
    assert (vectors.type.name, vectors.device, vectors.read().shape) == ("float4", dev, (2, 3, 4))
    assert dev.array(np.zeros((5, 4)), "float4").shape == (5,)
    assert dev.array([1, 2]).dtype == np.int64


@pytest.mark.parametrize("view", VIEWS)
def test_views_read_write_fill_and_copy_as_numpys_do(dev, view):
    expected = np.arange(120, dtype=np.int32).reshape(4, 5, 6)
    data = dev.array(expected)
    assert np.array_equal(view(data).read(), view(expected))
    assert np.array_equal(view(data).copy().read(), view(expected))
    view(data).write(-view(expected).astype(np.int64))
    view(expected)[...] *= -1
    assert np.array_equal(data.read(), expected)
    view(data).fill(0x01020304)
    view(expected)[...] = 0x01020304
    assert np.array_equal(data.read(), expected)


def test_a_field_of_every_element_is_a_view(dev):
    data = dev.zeros(3, [("id", "i2"), ("position", "f4", 2)])
    data["id"] = [1, 2, 3]
    data["position[1]"] = 0.5
    data[2] = {"id": 9, "position": (7, 8)}
    assert data.read()["id"].tolist() == [1, 2, 9]
    assert data["position"].read().tolist() == [[0, 0.5], [0, 0.5], [7, 8]]


@pytest.mark.parametrize(
    ("kind", "value"), [("char", -3), ("short", 258), ("float", 1.5), ("double", 0.1), ("float3", [1, 2, 3])]
)
def test_fill_sets_only_its_view(dev, kind, value):
    data = dev.zeros(1003, kind)
    data[1:-1].fill(value)
    result = data.read()
    assert result[1:-1].tolist() == [value] * 1001
    assert not result[[0, -1]].any()


def test_a_device_copy_may_overlap_and_uploads_nothing(dev):
    data = dev.array(np.arange(100_000))
    before = dev.statistics()
    data[1:].write(data[:-1])
    assert dev.statistics().bytes_uploaded == before.bytes_uploaded
    assert dev.statistics().bytes_copied > before.bytes_copied
    assert data.read().tolist() == [0, *range(99_999)]


def test_a_device_copy_converts_nothing(dev):
    with pytest.raises(TypeError, match="converts nothing"):
        dev.zeros(4, "float").write(dev.zeros(4, "int"))
    with pytest.raises(ValueError, match=r"\(3,\)"):
        dev.zeros(4, "float").write(dev.zeros(3, "float"))


@pytest.mark.parametrize("data", [np.zeros(5), np.zeros((3, 2)), 1.0, [[1, 2, 3], [4, 5]]])
def test_a_write_of_another_shape_is_refused(dev, data):
    with pytest.raises(cubind.Error, match="write"):
        dev.zeros((2, 3), "float").write(data)


def test_a_read_converts_into_any_array(dev):
    data = dev.array(np.arange(6, dtype=np.int32).reshape(2, 3) * 100)
    out = np.zeros((3, 2), ">f8").T
    assert data.read(out) is out
    assert out.tolist() == [[0, 100, 200], [300, 400, 500]]
    assert data.read(np.zeros(6, np.int32)).tolist() == [0, 100, 200, 300, 400, 500]
    assert dev.zeros(2, "float4").read(dtype=np.float64).shape == (2, 4)
    small = np.full((2, 3), 7, np.int8)
    with pytest.raises(ValueError, match=r"\[0\]\[2\]"):
        data.read(small)
    assert (small == 7).all()


@pytest.mark.parametrize("count", [16_385, 700_001, 9_000_001])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_large_copies_arrive_whole_and_are_done_with_the_host_array(dev, count, dtype):
    data = np.arange(count, dtype=dtype)
    uploaded = dev.array(data, np.int32)
    data[:] = 0
    assert np.array_equal(uploaded.read(), np.arange(count))


def test_rows_larger_than_a_staging_chunk_are_converted(dev):
    data = np.arange(2_400_000).reshape(2, -1)
    assert np.array_equal(dev.array(data, np.int32).read(), data)


def test_pinned_arrays_copy_both_ways_on_a_stream(dev):
    source, result = dev.pinned(100_000, "int"), dev.pinned(100_000, "int")
    source[:] = np.arange(100_000)
    stream = dev.stream()
    data = dev.empty(100_000, "int", stream)
    data.write(source, stream)
    data.read(result, stream=stream)
    stream.synchronize()
    assert np.array_equal(result, np.arange(100_000))
    result[:] = 0
    assert np.array_equal(data.read(result), np.arange(100_000))


def test_empty_buffers_work(dev):
    data = dev.array([], "float")
    data.write([])
    data.fill(1)
    assert (data.copy().read().shape, dev.zeros((0, 3), "int").read().shape) == ((0,), (0, 3))


@pytest.mark.parametrize(
    ("kernel", "shape", "kind", "first"),
    [
        ("floats", 2, "float[3]", 0),
        ("floats", (2, 3), "float", 0),
        ("vectors", (2, 4), "float", 3),
        ("rows", (2, 3), "float", 3),
        ("rows", 2, "float[3]", 3),
        ("anything", 2, "char", 0),
    ],
)
def test_a_buffer_of_a_matching_type_fits_a_pointer(dev, kernel, shape, kind, first):
    data = dev.zeros(shape, kind)
    dev.compile(SOURCE).kernel(kernel)[1, 1](data)
    assert np.flatnonzero(data.read()).tolist() == [first]


@pytest.mark.parametrize(
    ("kernel", "shape", "kind"),
    [("vectors", 8, "float"), ("vectors", (2, 4), "int"), ("rows", (3, 2), "float"), ("floats", 2, "float4")],
)
def test_a_buffer_of_another_type_fits_a_pointer_only_through_a_view(dev, kernel, shape, kind):
    data = dev.zeros(shape, kind)
    found = dev.compile(SOURCE).kernel(kernel)
    with pytest.raises(TypeError, match=r"view\(\)"):
        found[1, 1](data)
    found[1, 1](data.view(found.parameters[0].type.element))
    assert data.view("float").read().sum() == 1


def test_a_misaligned_or_transposed_view_fits_no_pointer(dev):
    mod = dev.compile(SOURCE)
    with pytest.raises(ValueError, match="not aligned to 16"):
        mod.kernel("vectors")[1, 1](dev.zeros(9, "float")[1:].view("float4"))
    with pytest.raises(ValueError, match="strided"):
        mod.kernel("floats")[1, 1](dev.zeros((2, 2), "float").T)


def test_memory_and_streams_of_another_device_are_refused(gpu, host):
    kernel = gpu.compile(SOURCE).kernel("floats")
    with pytest.raises(ValueError, match="memory on host"):
        kernel[1, 1](host.zeros(1, "float"))
    with pytest.raises(ValueError, match="stream is on host"):
        kernel[1, 1, None, host.stream()](gpu.zeros(1, "float"))


def test_a_released_buffer_is_refused_but_its_views_live_on(dev):
    with dev.array([1, 2, 3], "float") as data:
        view = data[1:]
    data.release()
    assert view.read().tolist() == [2, 3]
    with pytest.raises(cubind.ReleasedError, match="released"):
        dev.compile(SOURCE).kernel("floats")[1, 1](data)


def test_out_of_memory_gives_the_sizes_and_leaves_the_device_usable(dev):
    with pytest.raises(MemoryError, match=rf"{2**50} bytes were asked for and \d+ are free"):
        dev.empty(2**50, "char")
    assert dev.zeros(1, "int").read().tolist() == [0]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda dev: dev.zeros(-1, "int"),
        lambda dev: dev.zeros(1.5, "int"),
        lambda dev: dev.zeros((2**40, 2**40), "int"),
        lambda dev: dev.zeros(1, "flaot"),
        lambda dev: dev.zeros(1, "void"),
        lambda dev: dev.zeros(1, None),
        lambda dev: dev.zeros(4, "int")[4],
        lambda dev: dev.zeros(4, "int")[::-1],
        lambda dev: dev.zeros(4, "int")[0, 0],
        lambda dev: dev.zeros(4, "int")[[0, 1]],
        lambda dev: dev.zeros(4, "int").reshape(3, -1),
        lambda dev: dev.zeros(3, "int").view("double"),
        lambda dev: dev.array({"x": 1}),
        lambda dev: np.asarray(dev.zeros(1, "int")),
        lambda dev: bool(dev.zeros(1, "int")[0]),
        lambda dev: dev.zeros(1, "int")[0] == 0,
        lambda dev: dev.zeros(1, "int").read(dtype="nope"),
        lambda dev: dev.compile("sim.cu"),
        lambda dev: copy.copy(dev.zeros(1, "int")),
    ],
)
def test_misuse_is_a_cubind_error(host, misuse):
    with pytest.raises(cubind.Error):
        misuse(host)
