"""A release that lands between a C call and the reading of what that call lent."""

import ctypes
import pickle

import numpy as np
import pytest

import cubind
from cubind import _capi, _native

SPOILED = 0x55


@pytest.fixture
def release_after(monkeypatch):
    """Releases an object as a C function returns, as another thread could.

    If that ends the handle which the function was given, `spoil` gets the function's outputs, to point them
    at other bytes. Freed memory itself often still looks right.
    """

    def plan(name, owner, spoil):
        function = getattr(_native.lib, name)

        def hooked(handle, *arguments):
            status = function(handle, *arguments)
            owner.release()
            if handle == owner._handle:
                spoil(*(argument._obj for argument in arguments if hasattr(argument, "_obj")))
            return status

        monkeypatch.setattr(_native.lib, name, hooked)

    return plan


JUNK = np.full(2**22, SPOILED, np.uint8)
JUNK_LENGTHS = np.full(32, SPOILED, np.int64)


def spoil_bytes(data, size):
    data.value, size.value = JUNK.ctypes.data, min(size.value, JUNK.size)


def spoil_lengths(details):
    details.shape = details.strides = JUNK_LENGTHS.ctypes.data


@pytest.fixture
def program():
    return cubind.compile("__device__ int table[4] = {1};", ["host"])


def test_an_image_outlasts_a_release(program, release_after):
    expected = program.image("host")
    release_after("cubind_program_image", program, spoil_bytes)
    assert program.image("host") == expected
    with pytest.raises(cubind.ReleasedError):
        program.image("host")


def test_a_pickle_outlasts_a_release(program, release_after):
    expected = pickle.dumps(program)
    release_after("cubind_program_bytes", program, spoil_bytes)
    assert pickle.dumps(program) == expected


def test_a_shape_outlasts_a_release(dev, release_after):
    x = dev.zeros((2, 3), "int")
    release_after("cubind_buffer_get_info", x, spoil_lengths)
    assert x.shape == (2, 3)
    with pytest.raises(cubind.ReleasedError):
        _ = x.shape


def test_a_read_gives_the_library_no_shape_that_a_release_would_free(dev, monkeypatch):
    x, given = dev.array([[1, 2, 3]], "int"), []
    read = _native.lib.cubind_buffer_read

    def hooked(handle, destination, stream):
        shape = _capi.Value.from_buffer_copy(destination).shape
        given.append((shape, list((ctypes.c_int64 * 2).from_address(shape))))
        return read(handle, destination, stream)

    monkeypatch.setattr(_native.lib, "cubind_buffer_read", hooked)
    assert x.read().tolist() == [[1, 2, 3]]
    [(address, lengths)] = given
    assert lengths == [1, 3]
    assert address != x._info.shape


def test_an_array_interface_outlasts_a_release(host, release_after, monkeypatch):
    x = host.zeros((2, 3), "int").T
    # Only a GPU's buffers have the interface.
    monkeypatch.setattr(host, "architecture", 90)
    release_after("cubind_buffer_get_info", x, spoil_lengths)
    interface = x.__cuda_array_interface__
    assert (interface["shape"], interface["strides"]) == ((3, 2), (4, 12))
