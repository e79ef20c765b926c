"""Sources, and what they compile to."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, Unpack

from . import _native
from ._errors import TypeMismatchError
from ._handle import Resource, make, text
from ._native import lib

SourceLike: TypeAlias = str | os.PathLike[str]


class CompileOptions(TypedDict, total=False):
    """How to compile a source."""

    options: Sequence[str]
    """Compiler flags, such as "--use_fast_math"."""
    defines: Mapping[str, object] | Sequence[str]
    """Macros: a mapping, in which None means no value, or "NAME=value" strings."""
    include_dirs: Sequence[str | os.PathLike[str]]
    headers: Mapping[str, str]
    """Header text by include name."""
    names: Sequence[str]
    """Template instantiations, such as "scale<float>"."""
    types: Sequence[str]
    """Types to describe even if no kernel or global uses them."""


def path_text(path: object, what: str) -> bytes:
    """A path as C takes it."""
    return text(os.fspath(path) if isinstance(path, os.PathLike) else path, what)


def _strings(values: Any, what: str) -> ctypes.Array[ctypes.c_char_p]:
    if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
        raise TypeMismatchError(f"{what} must be a list of str, not {type(values).__name__}")
    encoded = [path_text(value, f"each of {what}") for value in values]
    return (ctypes.c_char_p * len(encoded))(*encoded)


def _define(name: str, value: object) -> str:
    return name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"


def describe_source(source: SourceLike, options: CompileOptions) -> tuple[object, object]:
    """A pointer to a cubind_source, and what the caller keeps alive until the call has returned."""
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    if unknown := given.keys() - CompileOptions.__annotations__.keys():
        raise TypeMismatchError(
            f"{min(unknown)}= is unknown. The options are {', '.join(CompileOptions.__annotations__)}"
        )
    described = _native.Source(ctypes.sizeof(_native.Source))
    if isinstance(source, os.PathLike):
        described.path = path_text(source, "the source's path")
    else:
        described.text = text(source, "a source that is not a Path")
    if isinstance(given.get("defines"), Mapping):
        given["defines"] = [_define(*entry) for entry in given["defines"].items()]
    headers = given.pop("headers", {})
    if not isinstance(headers, Mapping):
        raise TypeMismatchError(
            f"headers must map include names to text, and cannot be a {type(headers).__name__}"
        )
    lists: dict[str, ctypes.Array[Any]] = {key: _strings(values, key) for key, values in given.items()}
    pairs: list[Any] = [
        (text(name, "a header's name"), text(body, "a header's text")) for name, body in headers.items()
    ]
    lists["headers"] = (_native.Header * len(pairs))(*pairs)
    for key, items in lists.items():
        setattr(described, key, ctypes.addressof(items))
        setattr(described, f"{key.removesuffix('s')}_count", len(items))
    return ctypes.byref(described), lists


class Program(Resource):
    """Compiled images with their types, independent of any device."""

    __slots__ = ()

    def image(self, target: str) -> bytes:
        """The cubin or PTX that was made for one of the targets."""
        data = ctypes.c_void_p()
        size = make(lib.cubind_program_image, self._handle, text(target, "a target"), ctypes.byref(data))
        return ctypes.string_at(data, size)


def compile(source: SourceLike, targets: Sequence[str], **options: Unpack[CompileOptions]) -> Program:
    """Compiles source text or a file for targets such as "sm_90", "compute_90" and "host". Needs no GPU."""
    described, _kept = describe_source(source, options)
    wanted = _strings(targets, "targets")
    return Program(make(lib.cubind_program_compile, described, wanted, len(wanted)))
