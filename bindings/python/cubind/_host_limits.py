"""Turns a shortage of the host's memory, and NumPy's own limits, into cubind's errors."""

import gc
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._errors import Error, OutOfMemoryError, UnsupportedError

_Result = TypeVar("_Result")


def with_host_memory(purpose: str, action: Callable[..., _Result], *arguments: object) -> _Result:
    """Runs an action that is harmless to begin twice, with a second try if Python's memory is short."""
    try:
        return action(*arguments)
    except OutOfMemoryError:
        raise
    except MemoryError:
        pass
    # The second try comes after the handler, whose traceback keeps alive all that the first one made.
    return retry_with_host_memory(purpose, action, *arguments)


def retry_with_host_memory(purpose: str, action: Callable[..., _Result], *arguments: object) -> _Result:
    """The second try, after collecting garbage."""
    gc.collect()
    try:
        return action(*arguments)
    except OutOfMemoryError:
        raise
    except MemoryError as error:
        detail = f": {error}" if str(error) else ""
    raise OutOfMemoryError(f"the host is out of memory for {purpose}{detail}")


def new_array(shape: tuple[int, ...], dtype: np.dtype[Any], memory: object = None) -> NDArray[Any]:
    """An array over `memory`, or else one with undefined contents."""
    try:
        return with_host_memory("an array", np.ndarray, shape, dtype, memory)
    except ValueError as error:
        raise UnsupportedError(f"NumPy has no array of {dtype} with the shape {shape}: {error}") from None


def checked_dtype(name: str, build: Callable[..., np.dtype[Any]], *arguments: object) -> np.dtype[Any]:
    """The dtype that `build` makes for the type called `name`."""
    try:
        return build(*arguments)
    except Error:
        raise
    except (ValueError, OverflowError) as error:
        raise UnsupportedError(
            f"NumPy has no dtype for {name}: {str(error).rstrip('.')}. "
            "Use a part of it, or a view as another type"
        ) from None
