"""Structs match by field name."""

import collections
import ctypes
import pickle

import numpy as np
import pytest

import cubind

SOURCE = """
struct Mixed { char tag; float4 v; double w; };
struct Item { float v; int id; };
struct Twin { float v; int id; };
struct Params { float time_step; float3 gravity; };
struct Cased { int value, Value; };
struct Base { short b; };
struct Derived : Base { int d; };
struct __attribute__((packed)) Packed { char c; double d; };
struct alignas(64) Wide { int x; };
union Either { int i; float f; char bytes[8]; };
struct Tagged { int tag; union { float f; struct { short lo, hi; }; }; };
struct Flags { unsigned a : 3; int b : 5; bool c : 1; long long d : 40; };
struct __attribute__((packed)) Tight { char a : 3; short b : 16; char c : 8; };
struct Wrapper { float values[3]; };
template <class T, int N> struct Fixed { T items[N]; T last; };
struct Unused { double x; char y; };
__device__ Mixed mixed;
__constant__ Params params;
__device__ Cased cased;
__device__ Either either;
__device__ Tagged tagged;
__device__ Flags flags;
__device__ Wrapper wrapper;
__device__ Twin twin;
__global__ void tight(int* out, Tight t) { out[0] = t.a; out[1] = t.b; out[2] = t.c; }
__global__ void vector(int* out, int4 v) { out[0] = v.x; out[1] = v.y; out[2] = v.z; out[3] = v.w; }
__global__ void items(Item* p) { p[threadIdx.x].id += 1; }
__global__ void step(float* out, Params p) { *out = p.time_step * p.gravity.y; }
__global__ void shapes(double* out, Derived a, Packed b, Wide c, Fixed<short, 2> d) {
  out[0] = a.b; out[1] = a.d; out[2] = b.c; out[3] = b.d; out[4] = c.x; out[5] = d.items[1]; out[6] = d.last;
}
__global__ void bits(long long* out, const Flags* f) {
  out[0] = f->a; out[1] = f->b; out[2] = f->c; out[3] = f->d;
}
"""


@pytest.fixture
def mod(dev):
    with dev.compile(SOURCE, types=["Unused"]) as module:
        yield module


def test_a_type_shows_its_layout(mod):
    mixed = mod.type("Mixed")
    assert (mixed.size, mixed.alignment) == (48, 16)
    assert [(field.name, field.offset) for field in mixed.fields] == [("tag", 0), ("v", 16), ("w", 32)]
    assert mixed.fields["v"].type.name == "float4"
    assert mixed.dtype == np.dtype(
        {"names": ["tag", "v", "w"], "formats": ["i1", "4f4", "f8"], "offsets": [0, 16, 32], "itemsize": 48}
    )
    assert "15 bytes of padding" in str(mixed)
    assert (mod.type("Unused").size, mod.type("const Item*[3]").size, mod.type("Wide").alignment) == (
        16,
        24,
        64,
    )


def test_padding_is_zero(dev, mod):
    dirty = np.full(48 * 2, 0xFF, np.uint8).view(mod.type("Mixed").dtype)
    dirty["tag"], dirty["v"], dirty["w"] = 0, 0, 0
    assert not dev.array(dirty, mod.type("Mixed")).view(np.uint8).read().any()


def test_a_vector_takes_a_sequence_or_its_fields(dev, mod):
    out = dev.zeros(4, "int")
    for value in [(5, 6, 7, 8), [5, 6, 7, 8], np.arange(5, 9), {"w": 8, "z": 7, "y": 6, "x": 5}]:
        out.fill(0)
        mod.kernel("vector")[1, 1](out, value)
        assert out.read().tolist() == [5, 6, 7, 8]


def test_a_refusal_names_the_kernel_the_path_and_the_types(dev, mod):
    with pytest.raises(cubind.Error, match=r"^step\(\): argument 2 'p.gravity' is float3 but got 4 values"):
        mod.kernel("step")[1, 1](dev.zeros(1, "float"), {"time_step": 1, "gravity": (1, 2, 3, 4)})


def test_names_match_without_case_and_underscores(mod):
    mod["params"] = {"Gravity": (0, 1, 0), "TimeStep": 2}
    assert mod["params"] == {"time_step": 2, "gravity": [0, 1, 0]}
    mod["params"] = collections.namedtuple("P", "gravity time_step")((3, 4, 5), 6)
    assert mod["params.time_step"] == 6


def test_an_exact_name_wins_and_an_ambiguous_one_is_refused(mod):
    mod["cased"] = {"Value": 1, "value": 2}
    assert (mod["cased.value"], mod["cased.Value"]) == (2, 1)
    with pytest.raises(TypeError, match="no field 'VALUE'"):
        mod["cased"] = {"VALUE": 1, "value": 2}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"tag": 1, "v": (1, 2, 3, 4)}, "no value for 'w'"),
        ({"tga": 1, "v": (1, 2, 3, 4), "w": 1}, "no field 'tga'. Did you mean 'tag'"),
        ({"tag": 1, "Tag": 1, "v": (1, 2, 3, 4), "w": 1}, "two values for 'tag'"),
        ((1, (1, 2, 3, 4)), "2 values for its 3 fields"),
        ([1, (1, 2, 3, 4), 1], "in a tuple"),
        (np.zeros((), [("tag", "i1"), ("v", "4f4")]), "no value for 'w'"),
        (5, "got one integer"),
    ],
)
def test_wrong_fields_are_refused_and_change_nothing(mod, value, message):
    mod["mixed"] = (9, (9, 9, 9, 9), 9)
    with pytest.raises(TypeError, match=message):
        mod["mixed"] = value
    assert mod["mixed"] == {"tag": 9, "v": [9] * 4, "w": 9}


@pytest.mark.parametrize("count", [3, 2000, 600_000])
def test_records_convert_and_a_bad_one_is_named_by_its_index(dev, mod, count):
    records = np.zeros(count, [("id", "i8"), ("v", "f4")])
    records["id"], records["v"] = np.arange(count), 0.5
    items = dev.array(records, mod.type("Item"))
    records["id"][-2] = 2**33
    records["v"] = 7
    with pytest.raises(ValueError, match=rf"\[{count - 2}\]\.id' is int but got 8589934592"):
        items.write(records)
    assert np.array_equal(items.read()["id"], np.arange(count))
    assert (items.read()["v"] == 0.5).all()


def test_a_bad_number_in_a_nested_array_is_named_by_its_path(dev, mod):
    records = np.zeros(700, [("tag", "i1"), ("v", "f8", 4), ("w", "f8")])
    records["v"][601, 2] = 1e300
    with pytest.raises(ValueError, match=r"'data\[601\]\.v\[2\]'"):
        dev.array(records, mod.type("Mixed"))


def test_a_buffer_of_structs_fits_by_layout_and_not_by_name(dev, mod):
    kernel = mod.kernel("items")[1, 1]
    for data in [dev.zeros(1, mod.type("Twin")), dev.zeros(1, [("v", "f4"), ("id", "i4")])]:
        kernel(data)
        assert data.read()["id"].tolist() == [1]
    with pytest.raises(TypeError, match="its 'v' is float at offset 4, not float at offset 0"):
        kernel(dev.zeros(1, [("id", "i4"), ("v", "f4")]))


def test_inherited_packed_over_aligned_and_template_structs_arrive(dev, mod):
    out = dev.zeros(7, "double")
    mod.kernel("shapes")[1, 1](out, {"b": 1, "d": 2}, (3, 4), 5, {"items": [0, 6], "last": 7})
    assert out.read().tolist() == [1, 2, 3, 4, 5, 6, 7]


def test_a_union_takes_one_member(mod):
    mod["either"] = {"bytes": [1] * 8}
    mod["either"] = {"f": 1.0}
    assert (mod["either"]["i"], mod["either.bytes"][4:].tolist()) == (0x3F800000, [0] * 4)
    with pytest.raises(TypeError, match="takes one member"):
        mod["either"] = {"i": 1, "f": 1.0}
    with pytest.raises(TypeError, match="no value for"):
        mod["either"] = {}


def test_an_anonymous_union_takes_one_whole_member(mod):
    mod["tagged"] = {"tag": 1, "lo": 0, "hi": 0x3F80}
    assert mod["tagged.f"] == 1
    saved = mod["tagged"]
    mod["tagged"] = (2, 3.0)
    assert mod["tagged.f"] == 3
    mod["tagged"] = saved
    assert (mod["tagged.tag"], mod["tagged.f"]) == (1, 1)
    with pytest.raises(TypeError, match="no value for 'hi'"):
        mod["tagged"] = {"tag": 1, "lo": 2}


def test_bit_fields_are_written_and_read(dev, mod):
    values = {"a": 5, "b": -16, "c": True, "d": -(2**39)}
    flags = dev.array([values], mod.type("Flags"))
    assert flags.read().tolist() == [tuple(values.values())]
    flags.write(flags.read())
    out = dev.zeros(4, np.int64)
    mod.kernel("bits")[1, 1](out, flags)
    assert out.read().tolist() == list(values.values())
    mod["flags"] = values
    mod["flags.b"] = 15
    mod.update({"flags.a": 1, "flags.c": False})
    assert mod["flags"] == {"a": 1, "b": 15, "c": False, "d": -(2**39)}
    assert mod["flags.b"] == 15
    with pytest.raises(ValueError, match="-16 to 15"):
        mod["flags.b"] = 16


def test_a_packed_bit_field_may_be_as_wide_as_its_type(dev, mod):
    out = dev.zeros(3, "int")
    mod.kernel("tight")[1, 1](out, (-2, 12345, -77))
    assert out.read().tolist() == [-2, 12345, -77]


def test_a_ctypes_struct_with_bit_fields_goes_by_value(mod):
    class Bits(ctypes.Structure):
        _fields_ = (
            ("d", ctypes.c_int, 9),
            ("c", ctypes.c_uint, 1),
            ("b", ctypes.c_int, 4),
            ("a", ctypes.c_int, 4),
        )

    mod["flags"] = Bits(-200, 1, -3, 7)
    assert mod["flags"] == {"a": 7, "b": -3, "c": True, "d": -200}


def test_a_one_member_struct_takes_its_members_value(dev, mod):
    for value in [[1, 2, 3], (1, 2, 3), ((1, 2, 3),), {"values": [1, 2, 3]}, np.array([1, 2, 3])]:
        mod["wrapper"] = [0, 0, 0]
        mod["wrapper"] = value
        assert mod["wrapper.values"].tolist() == [1, 2, 3]
    assert dev.array(np.zeros((5, 3)), mod.type("Wrapper")).shape == (5,)


@pytest.mark.parametrize("name", ["Flags", "Either", "Tagged", "Mixed"])
def test_an_array_of_a_types_dtype_uploads_as_that_type(dev, mod, name):
    array = np.zeros(2, mod.type(name).dtype)
    target = dev.empty(2, mod.type(name))
    target.write(dev.array(array))
    assert not target.view(np.uint8).read().any()
    assert pickle.loads(pickle.dumps(array)).dtype == array.dtype


@pytest.mark.parametrize("described", [["v", "id"], ["id", "v"]])
def test_a_read_leaves_alone_the_fields_that_were_not_described(dev, mod, described):
    wide = np.array([(1, 9.5, 2, 77)], [("v", "f4"), ("mass", "f8"), ("id", "i4"), ("age", "i8")])
    dev.array([(5, 6)], mod.type("Item")).read(wide[described])
    mod.kernel("items")[1, 1](cubind.inout(wide[described]))
    assert wide.tolist() == [(5, 9.5, 7, 77)]


def test_the_devices_padding_overwrites_no_field_that_a_read_did_not_describe(dev, mod):
    layout = {
        "names": ["tag", "age", "v", "w"],
        "formats": ["i1", "i4", "4f4", "f8"],
        "offsets": [0, 4, 16, 32],
        "itemsize": 48,
    }
    wide = np.ones(2, layout)
    dev.zeros(2, mod.type("Mixed")).read(wide[["tag", "v", "w"]])
    assert (wide["age"].tolist(), wide["w"].tolist()) == ([1, 1], [0, 0])


def test_renaming_one_results_fields_changes_no_other(dev, mod):
    items = dev.array([(1, 2)], mod.type("Item"))
    items.read().dtype.names = mod.type("Item").dtype.names = ("id", "v")
    assert items.read()["id"].tolist() == [2]


def test_a_derived_ctypes_struct_has_its_bases_fields(mod):
    class Base(ctypes.Structure):
        _fields_ = (("v", ctypes.c_float),)

    class Derived(Base):
        _fields_ = (("id", ctypes.c_int),)

    mod["twin"] = Derived(1, 2)
    assert mod["twin"] == {"v": 1, "id": 2}
