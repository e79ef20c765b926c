"""Keeps alive the device memory that the pointers in a NumPy array lead to.

An array of structs is read with its pointers as plain addresses, and can be uploaded again. If their targets
were freed meanwhile, the addresses could lead to unrelated data. So the array holds a *keeper*: a device copy
of what was read, or a snapshot of it, whose own pointers keep the targets alive.
"""

import weakref
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

_KEY = "cubind targets"
# For each array that a caller has given as `out`, by its id: the keeper of each part that was read into.
_of_outputs: dict[int, tuple[object, dict[tuple[int, int], object]]] = {}


class _KeeperSlot:
    keeper: object = None

    def __reduce__(self) -> Any:
        # An array that has one can still be pickled, and arrives as plain data.
        return type(None), ()


def with_room_for_keeper(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype for a new result. NumPy passes it on to the result's views, copies and selections."""
    tagged: np.dtype[Any] = np.dtype(dtype.base, metadata={_KEY: _KeeperSlot()})
    return np.dtype((tagged, dtype.shape)) if dtype.shape else tagged


def has_keeper(dtype: np.dtype[Any]) -> bool:
    """Whether holding on to this dtype holds device memory."""
    return _KEY in (dtype.base.metadata or ())


def keep_with_result(array: NDArray[Any], keeper: object) -> None:
    """For a new array whose dtype has room."""
    metadata: Any = array.dtype.metadata
    metadata[_KEY].keeper = keeper


def keep_with_output(array: NDArray[Any], keeper: object) -> None:
    """For the caller's own array. It replaces the keeper of an earlier read into the same part."""
    whole = array
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    if id(whole) not in _of_outputs:
        _of_outputs[id(whole)] = weakref.ref(whole, partial(_of_outputs.pop, id(whole))), {}
    _of_outputs[id(whole)][1][array.ctypes.data, array.nbytes] = keeper
