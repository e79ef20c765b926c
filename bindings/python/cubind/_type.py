"""Device types, as the compiler laid them out."""

from __future__ import annotations

from ctypes import byref, c_char_p, c_int64, sizeof
from functools import cached_property
from typing import Any, NamedTuple, Protocol, SupportsIndex, TypeVar, overload

import numpy as np

from . import _capi
from ._errors import NotFoundError
from ._handle import Handle, call, info, make
from ._native import lib

_KINDS = ("void", "scalar", "enum", "pointer", "array", "vector", "struct", "union", "opaque")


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
    def dtype(self) -> np.dtype[Any]:
        """The NumPy dtype with exactly this layout. Pointers are addresses, and bit-fields raw bytes."""
        from ._dtypes import exact_dtype, unshared

        return unshared(exact_dtype(self))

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
