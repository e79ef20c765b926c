"""Finds and loads the library, and refuses one of the wrong version."""

import ctypes
import os
import re
from pathlib import Path

from ._capi import FUNCTIONS
from ._version import VERSION


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


def _library_path() -> str:
    if path := os.environ.get("CUBIND_LIBRARY"):
        return os.path.abspath(path)
    beside = Path(__file__).with_name("libcubind.so")
    return str(beside) if beside.exists() else f"{beside.name}.{_release(VERSION)[0]}"


def _check_version(library: ctypes.CDLL, path: str) -> None:
    library.cubind_version.restype = ctypes.c_char_p
    found = library.cubind_version().decode(errors="replace")
    needed = _release(VERSION)
    if not needed <= _release(found) < (needed[0] + 1,):
        remedy = (
            "Unset or change CUBIND_LIBRARY" if os.environ.get("CUBIND_LIBRARY") else "Install cubind again"
        )
        raise ImportError(
            f"cubind {VERSION} for Python needs a library of version {VERSION} or a later {needed[0]}.x, "
            f"but {path} is version {found}. {remedy}"
        )


def _load(path: str) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(path)
        # First, since another version may lack some of the functions.
        _check_version(library, path)
        for name, (result, *parameters) in FUNCTIONS.items():
            function = getattr(library, name)
            function.restype, function.argtypes = result, parameters
    except (OSError, AttributeError) as error:
        raise ImportError(f"cannot load cubind's library: {error}. Set CUBIND_LIBRARY to its path") from None
    return library


LIBRARY_PATH = _library_path()
lib = _load(LIBRARY_PATH)
