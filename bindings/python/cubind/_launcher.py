"""The launch path: a function, made once per kernel, that packs its arguments for one foreign call."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from . import _native
from ._buffer import Buffer
from ._errors import error_for
from ._type import Type

if TYPE_CHECKING:
    from ._kernel import BoundLaunch

# A cubind_packet up to its words.
_HEAD = struct.Struct(f"QI{_native.PACKET_ARGUMENTS}s3Q4I2Q")
_INTEGERS = frozenset({int, bool, *(np.dtype(code).type for code in np.typecodes["AllInteger"])})
_FLOATS = frozenset({float, np.float16, np.float32, np.float64})
_MISSING = object()

# Unpacked arguments and inline checks cost a third of what a loop over them would.
_TEMPLATE = """
def make(head, general):
    def launch({parameters}*rest, **named):
        if named:
            given = [value for value in ({names}) if value is not missing]
            count = len(given)
            if rest or named.keys() != name_sets[count]:
                return general(*given, *rest, **named)
            [{names}] = *given, *map(named.get, parameter_names[count:])
        if {checks}not rest:
            try:
                packet = pack(head, {words})
            except overflow:
                pass
            else:
                if status := run(packet):
                    raise error_for(status)
                return
        general(*[value for value in ({names}) if value is not missing], *rest)
    return launch
"""


class Launcher(Protocol):
    """A kernel with its grid and block: what `kernel[grid, block]` and `kernel.over(n)` give."""

    def __call__(self, *arguments: object, **named: object) -> None:
        """Checks the arguments, by position or name, and launches."""

    def bind(self, *arguments: object, **named: object) -> BoundLaunch:
        """Checks the arguments once, for many launches."""


def _word(kind: Type | None) -> tuple[int, str, str, str] | None:
    """How an argument travels: its tag, its format, the test for an ordinary value, and its word."""
    if kind is None:
        return None
    if kind.kind == "pointer":
        return _native.BUFFER, "Q", "type({0}) is Buffer", "{0}._handle"
    scalar = kind._info.scalar
    if scalar == 0:
        return None
    if scalar >= _native.F16:
        return _native.F64, "d", "type({0}) in floats", "{0}"
    return (
        (_native.U64, "Q", "type({0}) in integers", "{0}")
        if scalar == _native.U64
        else (_native.I64, "q", "type({0}) in integers", "{0}")
    )


class Recipe:
    """Packs one kernel's ordinary arguments for the library to check. The rest go the general way."""

    def __init__(self, kernel: int, parameters: Sequence[tuple[str, Type | None]]) -> None:
        words = [word for _, kind in parameters if (word := _word(kind)) is not None]
        self._kernel = kernel
        self._tags = bytes(word[0] for word in words)
        self._make: Callable[..., Any] | None = None
        if len(words) != len(parameters) or len(words) > _native.PACKET_ARGUMENTS:
            return
        names = [f"a{index}" for index in range(len(words))]
        source = _TEMPLATE.format(
            parameters="".join(f"{name}=missing, " for name in names) + ("/, " if names else ""),
            checks="".join(f"{word[2].format(name)} and " for name, word in zip(names, words, strict=True)),
            words=", ".join(word[3].format(name) for name, word in zip(names, words, strict=True)),
            names="".join(f"{name}, " for name in names),
        )
        scope: dict[str, Any] = {
            "Buffer": Buffer,
            "error_for": error_for,
            "floats": _FLOATS,
            "integers": _INTEGERS,
            "missing": _MISSING,
            "name_sets": [
                {name or None for name, _ in parameters[count:]} for count in range(len(words) + 1)
            ],
            "parameter_names": [name for name, _ in parameters],
            "overflow": (struct.error, OverflowError),
            "pack": struct.Struct(f"={_HEAD.size}s{''.join(word[1] for word in words)}").pack,
            # A function with no declared argument types skips their conversion.
            "run": _native.lib["cubind_packet_launch"],
        }
        exec(compile(source, "<cubind launch>", "exec"), scope)
        self._make = scope["make"]

    def launcher(self, config: _native.LaunchConfig, general: Callable[..., None]) -> Any:
        """A new function that launches with this configuration."""
        if self._make is None:
            return lambda *arguments, **named: general(*arguments, **named)
        head = _HEAD.pack(
            self._kernel,
            len(self._tags),
            self._tags,
            *config.grid,
            *config.block,
            config.shared_bytes,
            config.stream,
            config.flags,
        )
        return self._make(head, general)
