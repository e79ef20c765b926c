"""Addresses of Python objects' data, and arrays over the library's memory."""

import ctypes
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._dtypes import type_of
from ._errors import BadValueError

# A cubind_value: type, data, shape, strides, name, rank, flags.
VALUE = struct.Struct("5Q2I")

# A bytes object's data lies this far beyond its id().
BYTES_DATA = bytes.__basicsize__ - 1

# NumPy's C interface fixes where an array keeps its data, rank, shape and strides. Reading them there is ten
# times as fast as `array.ctypes`, which would cost more than a launch.
_ARRAY_FIELDS = struct.Struct("PiPP")
_ArrayHead = ctypes.c_char * (object.__basicsize__ + _ARRAY_FIELDS.size)
_unpack_fields = _ARRAY_FIELDS.unpack_from
_head_at = _ArrayHead.from_address
_FIELDS_AT = object.__basicsize__


def describe_array(array: NDArray[Any], name: int = 0, flags: int = 0) -> tuple[bytes, object]:
    """An array as a cubind_value, and its type, which the caller keeps alive together with the array."""
    kind = type_of(array.dtype)
    data, rank, shape, strides = _unpack_fields(_head_at(id(array)), _FIELDS_AT)
    return VALUE.pack(kind._handle, data, shape, strides, name, rank, flags), kind


def data_address(array: NDArray[Any]) -> int:
    """Where an array's data starts."""
    address: int = _unpack_fields(_head_at(id(array)), _FIELDS_AT)[0]
    return address


def refuse_released_view(value: object) -> None:
    """Raises for a memoryview that no longer has its memory."""
    if isinstance(value, memoryview):
        try:
            _ = value.nbytes
        except ValueError:
            raise BadValueError("the memoryview was released") from None


def names_at(address: int | None, count: int) -> tuple[str, ...]:
    """An array of C strings."""
    pointers = (ctypes.c_uint64 * count).from_address(address) if address else ()
    return tuple(ctypes.string_at(name).decode() for name in pointers)


class _Borrowed:
    def __init__(self, owner: object, address: int, size: int, writable: bool) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (size,),
            "data": (address, not writable),
        }


def borrowed_bytes(owner: object, address: int, size: int, *, writable: bool) -> NDArray[np.uint8]:
    """An array over memory that stays valid for as long as `owner` lives."""
    return np.asarray(_Borrowed(owner, address, size, writable))


def _check_layouts() -> None:
    array, data = np.zeros(1), b"cubind"
    if (
        data_address(array) != array.ctypes.data
        or ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value != id(data) + BYTES_DATA
    ):
        raise ImportError("cubind needs CPython and its NumPy")


_check_layouts()
