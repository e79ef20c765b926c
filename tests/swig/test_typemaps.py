"""What the Python module adds to the C API."""

import ctypes
import os
import re
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

import cubind_swig as c
import numpy as np
import pytest


@pytest.fixture
def device() -> Iterator[int]:
    handle = c.cubind_device_open("host")
    yield handle
    c.cubind_release(handle)


def test_status_becomes_an_exception() -> None:
    with pytest.raises(c.Error, match="flöat4") as raised:
        c.cubind_type_find(0, "flöat4")
    assert raised.value.status == c.CUBIND_NOT_FOUND


def test_two_out_parameters_become_a_tuple() -> None:
    info, element = c.cubind_type_field(c.cubind_type_find(0, "float4"), 2)
    assert (info.name, info.offset, c.cubind_type_get_info(element).name) == ("z", 8, "float")


def test_members_keep_what_they_were_given() -> None:
    source = c.cubind_source(text="é" * 100, options=["-a", "-b"])
    config = c.cubind_launch_config(grid=[1 << 40, 2])
    assert (source.text, source.options, source.option_count) == ("é" * 100, ["-a", "-b"], 2)
    assert config.grid == [1 << 40, 2, 0]


@pytest.mark.parametrize("block", [[1 << 32], [-1], [1, 1, 1, 1], [1.5], 32])
def test_array_member_refuses_what_does_not_fit(block: object) -> None:
    with pytest.raises(c.Error):
        c.cubind_launch_config(block=block)


def test_misspelt_member_is_refused() -> None:
    with pytest.raises(AttributeError):
        c.cubind_source(txet="")


def test_added_headers_and_units_are_found(device: int) -> None:
    source = c.cubind_source(text="__device__ int a(); __global__ void k(int* x, int n) { *x = a() + n; }")
    source.add_unit('#include "a.h"\n__device__ int a() { return A; }', None)
    source.add_header("a.h", '#include "b.h"')
    source.add_header("b.h", "#define A 40")
    kernel = c.cubind_module_kernel(c.cubind_module_compile(device, source), "k")
    out, result = c.cubind_buffer_zeros(device, c.CUBIND_I32, [], 0), bytearray(4)

    arguments = [c.cubind_value.of_buffer(out), c.cubind_value(c.CUBIND_I64, np.array(2, np.int64))]
    c.cubind_kernel_launch(kernel, c.cubind_launch_config(grid=[1], block=[1]), arguments)
    c.cubind_buffer_read(out, c.cubind_value(c.CUBIND_I32, result), 0)
    c.cubind_release(out)
    assert np.frombuffer(result, np.int32).tolist() == [42]


def test_saved_program_is_bytes() -> None:
    saved = c.cubind_program_bytes(c.cubind_program_compile(c.cubind_source(text=""), ["sm_80"]))
    assert c.cubind_program_get_info(c.cubind_program_load(saved)).targets == ["sm_80"]


def test_foreign_array_is_wrapped_lent_and_given_back(device: int) -> None:
    theirs, owners = np.arange(4, dtype=np.int32), []
    release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(owners.append)
    array = c.cubind_foreign_array(address=theirs.ctypes.data, type=c.CUBIND_I32, shape=[2], strides=[8])
    array.release, array.owner = ctypes.cast(release, ctypes.c_void_p).value, 7
    wrapped = c.cubind_buffer_wrap(device, array)
    tensor = c.cubind_buffer_to_dlpack(wrapped, c.CUBIND_DLPACK_VERSIONED, 0)
    imported = c.cubind_buffer_from_dlpack(device, tensor, c.CUBIND_DLPACK_VERSIONED, 0)
    c.cubind_buffer_fill(imported, c.cubind_value(c.CUBIND_I32, np.array(9, np.int32)), 0)
    for buffer in (imported, wrapped):
        c.cubind_release(buffer)
        c.cubind_device_synchronize(device)
    assert (theirs.tolist(), owners) == ([9, 1, 9, 3], [7])


def test_foreign_array_needs_a_stride_for_each_axis(device: int) -> None:
    with pytest.raises(c.Error, match="as many strides"):
        c.cubind_buffer_wrap(device, c.cubind_foreign_array(type=c.CUBIND_U8, shape=[1, 1], strides=[1]))


def test_texture_options_reach_the_library(device: int) -> None:
    data = c.cubind_buffer_zeros(device, c.CUBIND_F32, [1], 0)
    with pytest.raises(c.Error, match="normalized coordinates"):
        c.cubind_texture_create(data, c.cubind_texture_options(edge=c.CUBIND_EDGE_WRAP))
    c.cubind_release(data)


def test_strided_data_round_trips_through_a_snapshot(device: int) -> None:
    evens = c.cubind_value(c.CUBIND_U8, bytes(range(5)), shape=[3], strides=[2])
    buffer = c.cubind_buffer_upload(device, evens, 0, 0)
    snapshot, result = c.cubind_snapshot_take(buffer, 0, 0), bytearray(3)
    c.cubind_snapshot_read(
        snapshot, c.cubind_snapshot_root(snapshot), c.cubind_value(c.CUBIND_U8, result, shape=[3])
    )
    c.cubind_release(snapshot)
    c.cubind_release(buffer)
    assert list(result) == [0, 2, 4]


@pytest.mark.parametrize(
    "members", [{}, {"shape": [5]}, {"shape": [3], "strides": [2]}, {"shape": [2, 2], "strides": [2]}]
)
def test_shape_that_is_not_the_blobs_is_refused(device: int, members: dict) -> None:
    with pytest.raises(c.Error):
        c.cubind_buffer_upload(device, c.cubind_value(c.CUBIND_U8, b"1234", **members), 0, 0)


def test_read_only_destination_is_refused(device: int) -> None:
    buffer, frozen = c.cubind_buffer_zeros(device, c.CUBIND_I32, [], 0), b"keep"
    with pytest.raises(c.Error, match="read-only"):
        c.cubind_buffer_read(buffer, c.cubind_value(c.CUBIND_I32, frozen), 0)
    c.cubind_release(buffer)


def test_blob_is_held_as_long_as_any_value_needs_it() -> None:
    array = np.zeros(1, np.int32)
    alive = weakref.ref(array)
    outer = c.cubind_value.of_list([c.cubind_value(c.CUBIND_I32, array)], 0)
    del array
    assert alive() is not None
    del outer
    assert alive() is None


def test_blocking_call_releases_the_gil(device: int) -> None:
    # The second claim blocks until this thread stores, which it could not do if that one held the GIL.
    assert c.cubind_device_claim(device, "gil") == 0
    found: list[int] = []
    waiter = threading.Thread(target=lambda: found.append(c.cubind_device_claim(device, "gil")))
    waiter.start()
    waiter.join(0.1)
    assert waiter.is_alive()

    buffer = c.cubind_buffer_zeros(device, c.CUBIND_I32, [7], 0)
    c.cubind_device_store(device, "gil", buffer)
    waiter.join()
    assert c.cubind_buffer_get_info(found[0]).shape == [7]
    c.cubind_device_forget(device, "gil")
    c.cubind_release(found[0])
    c.cubind_release(buffer)


def test_advice_has_the_names_of_the_c_api() -> None:
    source = c.cubind_source(text='#include "absent.h"')
    with pytest.raises(c.Error, match=r"its folder in cubind_source\.include_dirs"):
        c.cubind_program_compile(source, ["sm_80"])
    assert "its folder in my words" in c.cubind_last_error_spelled(["my words"] * 15)


def test_every_type_in_the_header_has_a_typemap() -> None:
    # SWIG makes up such a name for a pointer that no caller could construct.
    generated = Path(os.environ["CUBIND_BUILD_DIR"], "swig/csharp/Api.g.cs")
    assert re.findall(r"SWIGTYPE_\w+", generated.read_text()) == []
