"""The element type of host data that was given without one."""

import numbers
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from ._buffer import Buffer
from ._capi import MAX_RANK
from ._dtypes import TypeLike, as_type
from ._errors import ArgumentError
from ._host_limits import with_host_memory
from ._type import Type


def _numpy_looks_inside(item: object) -> bool:
    return (
        hasattr(item, "__getitem__")
        and isinstance(item, Sized)
        and not isinstance(item, (str, bytes, dict, memoryview))
        and not hasattr(item, "__array__")
    )


def _has_too_many_axes(data: Any) -> bool:
    """Checked before NumPy sees the data, since it never finishes with a list that holds itself twice."""
    for _ in range(MAX_RANK + 1):
        if not _numpy_looks_inside(data):
            return False
        data = next(iter(data), None)
    return True


def type_of_list(data: object) -> Type | None:
    """For lists of numbers, the type that NumPy would choose if that keeps every value; else None."""
    if not isinstance(data, (list, tuple, range)):
        return None
    return with_host_memory("a list's values", _type_of_numbers, data)


def _type_of_numbers(data: Sequence[object]) -> Type | None:
    try:
        if _has_too_many_axes(data):
            return None
        array = np.asarray(data)
    except (ValueError, TypeError, KeyError, OverflowError):
        return None
    if array.dtype.kind not in "biufcV":
        return None
    dtypes = {item.dtype for item in data if isinstance(item, (np.ndarray, np.void))}
    if len(dtypes) > 1:
        return None
    # NumPy turns a mix of signed and unsigned 64-bit integers into floats.
    if (
        array.dtype.kind == "f"
        and array.size
        and not dtypes
        and all(isinstance(item, numbers.Integral) for item in np.asarray(data, object).ravel())
    ):
        return as_type(np.int64 if array.min() < 0 else np.uint64)
    return as_type(array.dtype)


def type_of_row(row: object) -> TypeLike:
    if isinstance(row, (Buffer, bytes, bytearray)):
        return row.type if isinstance(row, Buffer) else np.uint8
    kind: TypeLike | None = getattr(row, "dtype", None)
    if kind is None and isinstance(row, (list, tuple, range)) and row:
        kind = type_of_list(row)
    if kind is None:
        raise ArgumentError("the jagged array needs a type, since its first row does not show one")
    return kind
