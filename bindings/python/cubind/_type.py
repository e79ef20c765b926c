"""Device types as the compiler laid them out, and the NumPy dtype that has each one's layout."""

from __future__ import annotations

import importlib
from ctypes import byref, c_char_p, c_int64, sizeof
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple, Protocol, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np

from . import _capi
from ._errors import NotFoundError, TypeMismatchError
from ._handle import Handle, call, info, make, retained
from ._host_limits import checked_dtype
from ._native import lib

_KINDS = ("void", "scalar", "enum", "pointer", "array", "vector", "struct", "union", "opaque")
DType: TypeAlias = np.dtype[Any]

SCALARS = {
    "bool": _capi.BOOL,
    "int8": _capi.I8,
    "uint8": _capi.U8,
    "int16": _capi.I16,
    "uint16": _capi.U16,
    "int32": _capi.I32,
    "uint32": _capi.U32,
    "int64": _capi.I64,
    "uint64": _capi.U64,
    "float16": _capi.F16,
    "float32": _capi.F32,
    "float64": _capi.F64,
}
SMALL_FLOATS = {"bfloat16": _capi.BF16, "float8_e4m3fn": _capi.F8_E4M3, "float8_e5m2": _capi.F8_E5M2}
COMPLEX = {"complex64": "complex<float>", "complex128": "complex<double>"}
_NAMES = {code: name for name, code in (SCALARS | SMALL_FLOATS).items()}


class _Named(Protocol):
    @property
    def name(self) -> str: ...


_Member = TypeVar("_Member", bound=_Named)


class Members(tuple[_Member, ...]):
    """A tuple whose items can also be looked up by name."""

    __slots__ = ()

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> _Member: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[_Member, ...]: ...
    def __getitem__(self, key: SupportsIndex | str | slice) -> _Member | tuple[_Member, ...]:
        if not isinstance(key, str):
            return super().__getitem__(key)
        for member in self:
            if member.name == key:
                return member
        raise NotFoundError(f"{key!r} is not among {', '.join(member.name for member in self)}")

    def __contains__(self, key: object) -> bool:
        return any(key in (member, member.name) for member in self)


class Field(NamedTuple):
    """A member of a struct, union or vector. A bit-field has `bit_count` bits from bit `bit_offset`."""

    name: str
    type: Type
    offset: int
    bit_offset: int
    bit_count: int
    in_union: bool


class Type(Handle):
    """A C++ type. Printing a struct shows its offsets and padding."""

    @cached_property
    def _info(self) -> _capi.TypeInfo:
        return info(lib.cubind_type_get_info, self._handle, _capi.TypeInfo)

    @cached_property
    def name(self) -> str:
        """As C++ spells it, with typedefs resolved."""
        return str(self._info.name.decode())

    @cached_property
    def kind(self) -> str:
        """One of void, scalar, enum, pointer, array, vector, struct, union and opaque."""
        return str(_KINDS[self._info.kind])

    @cached_property
    def size(self) -> int:
        """In bytes."""
        return int(self._info.bytes)

    @property
    def alignment(self) -> int:
        """In bytes."""
        return int(self._info.alignment)

    @property
    def length(self) -> int:
        """The elements of an array or vector; else 0."""
        return int(self._info.count)

    @cached_property
    def element(self) -> Type:
        """What a pointer points to, or what an array or vector holds."""
        return Type(make(lib.cubind_type_element, self._handle))

    @cached_property
    def fields(self) -> Members[Field]:
        """In order, and by name. Those of bases and of anonymous members count as the type's own."""
        return Members(self._field(index) for index in range(self._info.field_count))

    @cached_property
    def enumerators(self) -> dict[str, int]:
        """An enum's values by name."""
        result = {}
        name, value = c_char_p(), c_int64()
        for index in range(self._info.enumerator_count):
            call(lib.cubind_type_enumerator, self._handle, index, byref(name), byref(value))
            unsigned = self._info.scalar == _capi.U64
            result[(name.value or b"").decode()] = value.value % 2**64 if unsigned else value.value
        return result

    @property
    def dtype(self) -> DType:
        """The NumPy dtype with exactly this layout. Pointers are addresses, and bit-fields raw bytes."""
        return unshared(_cached_dtype(self))

    def _field(self, index: int) -> Field:
        member = _capi.MemberInfo(sizeof(_capi.MemberInfo))
        field_type = Type(make(lib.cubind_type_field, self._handle, index, byref(member)))
        return Field(
            member.name.decode(),
            field_type,
            member.offset,
            member.bit_offset,
            member.bit_count,
            bool(member.in_union),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and bool(self._info.id == other._info.id)

    def __hash__(self) -> int:
        return hash(self._info.id)

    def __repr__(self) -> str:
        return f"<cubind.Type {self.name}>"

    def __str__(self) -> str:
        layout = c_char_p()
        call(lib.cubind_type_layout, self._handle, byref(layout))
        return (layout.value or b"").decode()


class Origin(Handle):
    """In a dtype's metadata: the device type that NumPy cannot express, and that the dtype stands for."""

    def __init__(self, origin: Type, plain: DType) -> None:
        super().__init__(retained(origin))
        self.plain = plain

    def __reduce__(self) -> Any:
        # An array that holds one can still be pickled, and arrives as plain data.
        return type(None), ()


def unshared(dtype: DType) -> DType:
    """A copy of a cached dtype, for an array whose owner may assign to its field names."""
    return dtype.newbyteorder("|") if dtype.base.names else dtype


def _standing_for(origin: Type, plain: DType) -> DType:
    return np.dtype(plain, metadata={"cubind": Origin(origin, plain)})


@cache
def scalar_dtype(code: int) -> DType | None:
    name = _NAMES.get(code)
    if name is None or name in SCALARS:
        return None if name is None else np.dtype(name)
    try:
        scalar: type[np.generic] = getattr(importlib.import_module("ml_dtypes"), name)
    except ImportError:
        return None
    return np.dtype(scalar)


def record_dtype(fields: list[tuple[str, DType, int]], size: int) -> DType:
    names, formats, offsets = ([field[column] for field in fields] for column in range(3))
    layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
    result: DType = np.dtype(layout)
    return result


def _bit_storage(fields: tuple[Field, ...]) -> list[tuple[str, DType, int]]:
    """The bytes that bit-fields lie in. NumPy would take them for padding, and drop them in a copy."""
    used = {
        offset
        for field in fields
        if field.bit_count
        for offset in range(field.offset, field.offset + (field.bit_offset + field.bit_count + 7) // 8)
    }
    return [(f"_bits{offset}", np.dtype(np.uint8), offset) for offset in sorted(used)]


@lru_cache(maxsize=1024)
def _cached_dtype(kind: Type) -> DType:
    return checked_dtype(kind.name, _exact_dtype, kind)


def _exact_dtype(kind: Type) -> DType:
    for name, spelling in COMPLEX.items():
        if kind.name == spelling:
            return np.dtype(name)
    if kind.kind in ("array", "vector"):
        element = kind.element.dtype
        return np.dtype((element.base, (kind.length, *element.shape)))
    if kind.kind in ("struct", "union"):
        whole = [(field.name, field.type.dtype, field.offset) for field in kind.fields if not field.bit_count]
        plain = record_dtype(whole + _bit_storage(kind.fields), kind.size)
        return (
            _standing_for(kind, plain)
            if any(field.bit_count or field.in_union for field in kind.fields)
            else plain
        )
    if kind.kind == "pointer":
        return _standing_for(kind, np.dtype(np.uint64))
    if kind.kind not in ("scalar", "enum"):
        raise TypeMismatchError(f"{kind.name} has no known layout, and so no dtype")
    scalar = scalar_dtype(kind._info.scalar)
    if scalar is not None and kind.kind == "scalar":
        return scalar
    return _standing_for(kind, np.dtype(f"V{kind.size}") if scalar is None else scalar)
