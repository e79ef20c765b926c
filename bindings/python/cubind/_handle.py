"""Calls into the library, and the ownership of what they return."""

import gc
import operator
from collections.abc import Callable
from ctypes import Structure, byref, c_uint64, sizeof
from typing import Any, Self, TypeVar

from ._capi import OUT_OF_MEMORY
from ._errors import ArgumentError, TypeMismatchError, error_for
from ._native import lib
from ._speedups import NOT_SIMPLE, Owner

_Info = TypeVar("_Info", bound=Structure)


def call(function: Callable[..., int], *arguments: object) -> None:
    """Calls a C function once, and raises if it fails."""
    if status := function(*arguments):
        raise error_for(status)


def call_allocating(function: Callable[..., int], *arguments: object) -> None:
    """As `call`, with a second try if memory is short. Only for work that is harmless to begin twice."""
    status = function(*arguments)
    if status == OUT_OF_MEMORY:
        # Unreachable cycles may hold buffers.
        gc.collect()
        status = function(*arguments)
    if status:
        raise error_for(status)


def needs_ctypes(status: int) -> bool:
    """Raises for a failure in the extension, unless the general way can do better."""
    if status not in (NOT_SIMPLE, OUT_OF_MEMORY):
        raise error_for(status)
    return True


def make(function: Callable[..., int], *arguments: object) -> int:
    """Calls a C function whose last argument receives a handle."""
    result = c_uint64()
    try:
        call_allocating(function, *arguments, byref(result))
    except BaseException:
        # Ctrl-C during a call is raised once it has returned, and so after it has succeeded.
        lib.cubind_release(result.value)
        raise
    return result.value


def ask(function: Callable[..., int], *arguments: object) -> int:
    """Calls a C function whose last argument receives a number."""
    result = c_uint64()
    call_allocating(function, *arguments, byref(result))
    return result.value


def info(function: Callable[..., int], handle: int, kind: type[_Info]) -> _Info:
    """Calls a C function that fills an info struct."""
    result = kind(sizeof(kind))
    call(function, handle, byref(result))
    return result


def text(value: object, what: str) -> bytes:
    """A str as C takes it."""
    if not isinstance(value, str):
        raise TypeMismatchError(f"{what} must be a str, not {type(value).__name__}")
    if "\0" in value:
        raise ArgumentError(f"{what} holds a NUL character")
    try:
        return value.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise ArgumentError(f"{what} is not valid text: {error}") from None


def integer(value: Any, what: str, low: int = 0, high: int = 2**63 - 1) -> int:
    """An integer within bounds. ctypes would wrap one that is too large."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeMismatchError(f"{what} must be an integer, not {type(value).__name__}") from None
    if not low <= number <= high:
        raise ArgumentError(f"{what} is {number}, outside the range of {low} to {high}")
    return number


def as_tuple(extent: Any) -> tuple[Any, ...]:
    """The lengths of a shape or grid that may be one number."""
    rank: int = getattr(extent, "ndim", 0)
    return tuple(extent) if rank or isinstance(extent, (tuple, list)) else (extent,)


class Handle(Owner):
    """Owns one handle of the library."""

    __slots__ = ("__weakref__",)

    def __init__(self, handle: int) -> None:
        # A released handle stays, for the library to refuse. Zero would pass as a null pointer.
        self._handle = handle
        self._live = True

    def __reduce__(self) -> Any:
        raise TypeMismatchError(
            f"a {type(self).__name__} belongs to this process, and cannot be copied or pickled"
        )


class Resource(Handle):
    """An object that can be released before it is collected."""

    __slots__ = ()

    def release(self) -> None:
        """Lets go of it now. Whatever else needs it keeps it alive. A second call does nothing."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()


def retained(owner: Handle) -> Resource:
    """A handle of the caller's own. What the owner's handle lends would not survive a release elsewhere."""
    return Resource(make(lib.cubind_retain, owner._handle))


class Pointable(Resource):
    """Device memory, which a pointer takes."""

    __slots__ = ()
