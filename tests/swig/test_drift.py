"""The hand-written ctypes and P/Invoke declarations say what cubind.h says."""

import ctypes
import json
import os
import re
import subprocess
from dataclasses import asdict
from functools import cache
from pathlib import Path

import cubind_swig
import pytest
from header import PATH, Api, fold, parse

from cubind import _native

PARTS = ("functions", "structs", "constants")


@cache
def pinvoke() -> Api:
    program = Path(os.environ["CUBIND_BUILD_DIR"], "dotnet/bin/Cubind.Imports/release/Cubind.Imports.dll")
    return Api(**json.loads(subprocess.check_output(["dotnet", program])))


def spell(ctype: type) -> str:
    if issubclass(ctype, ctypes.Array):
        return f"{spell(ctype._type_)}[{ctype._length_}]"
    if ctype is ctypes.c_char_p:
        return "char*"
    if ctype is ctypes.c_void_p:
        return "void*"
    numbers = ("uint8", "int32", "uint32", "int64", "uint64", "double")
    return next(name for name in numbers if getattr(ctypes, f"c_{name}") is ctype)


def from_ctypes() -> Api:
    api = Api()
    for name in _native.FUNCTIONS:
        function = getattr(_native.lib, name)
        api.functions[name] = [spell(each) for each in (function.restype, *function.argtypes)]
    for name, struct in _native.STRUCTS.items():
        fields = [
            [fold(field), spell(kind), getattr(struct, field).offset] for field, kind in struct._fields_
        ]
        api.structs[fold(name)] = {"size": ctypes.sizeof(struct), "fields": fields}
    for name, value in vars(_native).items():
        if name.isupper() and isinstance(value, int):
            api.constants[fold(name)] = value
    return api


def with_plain_pointers(api: Api) -> Api:
    """The Python package passes every pointer but text as an address."""
    return Api(**json.loads(re.sub(r'"(?!char\*")\w+\*+"', '"void*"', json.dumps(asdict(api)))))


def differences(binding: str, header_text: str) -> dict[str, str]:
    wanted = parse(header_text)
    wanted, found = (
        (wanted, pinvoke()) if binding == "pinvoke" else (with_plain_pointers(wanted), from_ctypes())
    )
    return {
        name: f"the header has {ours.get(name)}, the binding {theirs.get(name)}"
        for ours, theirs in ((getattr(wanted, part), getattr(found, part)) for part in PARTS)
        for name in ours.keys() | theirs.keys()
        if ours.get(name) != theirs.get(name)
    }


each_binding = pytest.mark.parametrize("binding", ["ctypes", "pinvoke"])


@each_binding
def test_declarations_match_the_header(binding: str) -> None:
    assert differences(binding, PATH.read_text()) == {}


@each_binding
@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("const char* cubind_version(void);", "\\g<0> cubind_status cubind_new(void);", "cubind_new"),
        ("const char* cubind_version(void);", "", "cubind_version"),
        ("cubind_device_at(uint32_t index", "cubind_device_at(uint64_t index", "cubind_device_at"),
        ("CUBIND_BAD_INDEX = 6", "CUBIND_BAD_INDEX = 60", "badindex"),
        ("uint32_t max_threads;", "uint64_t max_threads;", "kernelinfo"),
        ("uint32_t rank;\n  uint32_t flags;", "uint32_t flags;\n  uint32_t rank;", "value"),
    ],
)
def test_a_change_to_the_header_is_noticed(binding: str, old: str, new: str, name: str) -> None:
    assert name in differences(binding, re.sub(re.escape(old), new, PATH.read_text()))


def test_swig_read_the_same_header() -> None:
    api = parse(PATH.read_text())
    members = vars(cubind_swig).items()
    functions = {
        name for name, member in members if name.startswith("cubind_") and not isinstance(member, type)
    }
    assert functions == api.functions.keys()
    assert {fold(name): value for name, value in members if name.startswith("CUBIND_")} == api.constants


def test_every_swig_type_has_a_typemap() -> None:
    # SWIG makes up such a name for a pointer that no caller could construct.
    generated = Path(os.environ["CUBIND_BUILD_DIR"], "swig/csharp/Api.g.cs")
    assert re.findall(r"SWIGTYPE_\w+", generated.read_text()) == []
