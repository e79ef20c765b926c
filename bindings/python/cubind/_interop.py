"""Other libraries' device arrays, through DLPack and the CUDA Array Interface."""

from __future__ import annotations

import ctypes
import itertools
import sys
from typing import Any

import numpy as np

from . import _capi
from ._dtypes import type_of
from ._errors import BadValueError, Error, TypeMismatchError
from ._handle import ask, integer, make
from ._native import lib
from ._type import Type

DLPACK_CPU, DLPACK_CUDA, _DLPACK_MANAGED = 1, 2, 13
LEGACY_STREAM = 1
_VERSION = (1, 1)
# A capsule keeps the pointer to its name, so these must never be freed.
_NAMES = {True: b"dltensor_versioned", False: b"dltensor"}
_USED_NAMES = {True: b"used_dltensor_versioned", False: b"used_dltensor"}


def _python_api(name: str, result: Any, *arguments: Any) -> Any:
    """A function object of our own, since other packages declare ctypes.pythonapi's in their own ways."""
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


_new_capsule = _python_api(
    "PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)
_capsule_is = _python_api("PyCapsule_IsValid", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
_capsule_pointer = _python_api("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
_rename_capsule = _python_api("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)

# What the library has borrowed, until it gives each back by its number.
_owners: dict[int, object] = {}
_numbers = itertools.count(1)
_give_back = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(_owners.__delitem__)
_python_api("Py_IncRef", None, ctypes.py_object)((_give_back, _NAMES, _USED_NAMES))


def borrow_address(
    device: int,
    address: int,
    kind: Type,
    shape: tuple[int, ...],
    owner: object,
    *,
    strides: tuple[int, ...] | None = None,
    read_only: bool = False,
    stream: int = 0,
) -> int:
    """A new buffer's handle. `owner` stays alive for as long as the memory is held or in use."""
    if strides is not None and len(strides) != len(shape):
        raise BadValueError(f"the strides {strides} do not match the shape {shape}")
    lengths = (ctypes.c_int64 * len(shape))(*(integer(length, "a length") for length in shape))
    steps = (ctypes.c_int64 * len(shape))(*(strides or ()))
    number = next(_numbers)
    array = _capi.ForeignArray(
        size=ctypes.sizeof(_capi.ForeignArray),
        rank=len(shape),
        address=integer(address, "an address", 0, 2**64 - 1),
        type=kind._handle,
        shape=ctypes.addressof(lengths),
        strides=ctypes.addressof(steps) if strides else None,
        stream=stream,
        release=None if owner is None else ctypes.cast(_give_back, ctypes.c_void_p),
        owner=number,
        read_only=read_only,
    )
    if owner is not None:
        _owners[number] = owner
    try:
        return make(lib.cubind_buffer_wrap, device, ctypes.byref(array))
    except Error:
        _owners.pop(number, None)
        raise


def _interface(array: Any) -> dict[str, Any] | None:
    try:
        interface: dict[str, Any] = array.__cuda_array_interface__
    except (AttributeError, TypeError, KeyError, RuntimeError, ValueError, BufferError):
        # It cannot describe bfloat16, for one, and DLPack may.
        return None
    return interface


def _from_interface(device: int, array: object, interface: dict[str, Any]) -> int:
    if interface.get("mask") is not None:
        raise TypeMismatchError("a masked array's hidden values would be used too. Pass its data")
    dtype = np.dtype(interface["typestr"])
    if dtype.kind == "V":
        own = getattr(array, "dtype", None)
        dtype = (
            own
            if isinstance(own, np.dtype)
            else np.lib.format.descr_to_dtype(interface.get("descr", dtype.str))
        )
    address, read_only = interface["data"]
    # CuPy names its current stream, which an array does not keep alive.
    cupy = sys.modules.get("cupy") if type(array).__module__.startswith("cupy") else None
    owner = (array, cupy.cuda.get_current_stream() if cupy else None)
    stream = interface.get("stream") or 0
    shape, strides = tuple(interface["shape"]), interface.get("strides")
    return borrow_address(
        device,
        address or 0,
        type_of(dtype),
        shape,
        owner,
        strides=strides,
        read_only=read_only,
        stream=stream,
    )


def _from_dlpack(device: int, array: Any, read_only: bool) -> int:
    on_gpu = array.__dlpack_device__()[0] != DLPACK_CPU
    options = {"stream": LEGACY_STREAM} if on_gpu else {}
    try:
        try:
            capsule = array.__dlpack__(max_version=_VERSION, **options)
        except TypeError:
            capsule = array.__dlpack__(**options)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise TypeMismatchError(f"the {type(array).__name__} cannot be shared: {error}") from None
    # DLPack does not name the producer's stream, which must wait for us in its turn. PyTorch's live for ever.
    torch = sys.modules.get("torch")
    stream = (
        torch.cuda.current_stream(array.device).cuda_stream
        if on_gpu and torch and isinstance(array, torch.Tensor)
        else 0
    )
    versioned = bool(_capsule_is(capsule, _NAMES[True]))
    if not versioned and not _capsule_is(capsule, _NAMES[False]):
        raise TypeMismatchError(f"the {type(array).__name__}'s __dlpack__ gave no unused DLPack capsule")
    flags = _capi.DLPACK_VERSIONED * versioned | _capi.DLPACK_READ_ONLY * read_only
    # The capsule owns the tensor until it is renamed, so the release in `make` would delete that twice.
    handle = ask(
        lib.cubind_buffer_from_dlpack, device, _capsule_pointer(capsule, _NAMES[versioned]), flags, stream
    )
    _rename_capsule(capsule, _USED_NAMES[versioned])
    return handle


def borrow(array: Any, device: int = 0, *, from_cpu: bool = False) -> int:
    """A new handle to another library's device array; 0 if it is none."""
    interface = _interface(array)
    places = (DLPACK_CUDA, _DLPACK_MANAGED, *([DLPACK_CPU] * from_cpu))
    has_dlpack = (
        hasattr(array, "__dlpack_device__")
        and not isinstance(array, type)
        and array.__dlpack_device__()[0] in places
    )
    if interface is not None and (not has_dlpack or interface.get("stream") is not None):
        return _from_interface(device, array, interface)
    if not has_dlpack:
        return 0
    # JAX's arrays are immutable, which the DLPack that it speaks cannot say.
    immutable = type(array).__module__.partition(".")[0] in ("jax", "jaxlib")
    return _from_dlpack(device, array, immutable or (interface is not None and bool(interface["data"][1])))


class _Offer:
    """A capsule that may never be consumed. Its destructor cannot be a ctypes callback, which breaks if it
    runs while an exception is raised, so the tensor is deleted here once the capsule is gone."""

    def __init__(self, tensor: int, versioned: bool) -> None:
        self.tensor, self.versioned = tensor, versioned
        self.capsule = _new_capsule(tensor, _NAMES[versioned], None)
        self.own_references = sys.getrefcount(self.capsule)

    def settle(self) -> bool:
        if not _capsule_is(self.capsule, _NAMES[self.versioned]):
            return True
        if sys.getrefcount(self.capsule) > self.own_references:
            return False
        deleter = ctypes.c_void_p.from_address(self.tensor + (16 if self.versioned else 56)).value or 0
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(deleter)(self.tensor)
        return True


_offers: list[_Offer] = []


def settle_offers() -> None:
    """Deletes the tensors that were exported and dropped unused."""
    waiting = []
    while _offers:
        try:
            offer = _offers.pop()
        except IndexError:
            break
        if not offer.settle():
            waiting.append(offer)
    _offers.extend(waiting)


def export_dlpack(buffer: int, stream: int, versioned: bool) -> object:
    """A capsule that keeps the buffer alive."""
    settle_offers()
    offer = _Offer(
        ask(lib.cubind_buffer_to_dlpack, buffer, _capi.DLPACK_VERSIONED * versioned, stream), versioned
    )
    capsule = offer.capsule
    _offers.append(offer)
    return capsule
