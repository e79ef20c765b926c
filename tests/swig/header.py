"""Reads cubind.h into the description that the hand-written declarations are compared with.

A type is spelt without const, typedefs, `cubind_` and `_t`: "uint64", "char*", "value*", "uint32[3]".
A pointer to a function is "void*".
Structs, fields and constants are named in lower case with no underscores, so each language keeps its style.
"""

import ctypes
import re
from dataclasses import dataclass, field
from pathlib import Path

PATH = Path(__file__).parents[2] / "capi/include/cubind.h"


@dataclass
class Api:
    functions: dict[str, list[str]] = field(default_factory=dict)
    """The result's type, and then each parameter's."""
    structs: dict[str, dict] = field(default_factory=dict)
    """Each is {"size": bytes, "fields": [[name, type, offset], ...]}."""
    constants: dict[str, int] = field(default_factory=dict)


def fold(name: str) -> str:
    return name.lower().removeprefix("cubind_").replace("_", "")


def parse(text: str) -> Api:
    """Raises on a declaration that it does not understand, so that none goes unchecked."""
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    text = re.sub(r'^(#.*|extern "C" \{|\})$', "", text, flags=re.MULTILINE)
    text = re.sub(r"void \(\*(\w+)\)\([^)]*\)", r"void* \1", text)
    api = Api()
    typedefs: dict[str, str] = {}

    def declarator(source: str) -> tuple[str, str]:
        base, stars, name, length = re.fullmatch(
            r"(\w+)(\**) (\w+)(?:\[(\w+)\])?", re.sub(r"const | const", "", source.strip())
        ).groups()
        spelling = typedefs.get(base, fold(base.removesuffix("_t"))) + stars
        return name, spelling + (f"[{api.constants.get(fold(length), length)}]" if length else "")

    for declaration in re.findall(r"((?:[^;{]|\{[^}]*\})+);", text):
        line = " ".join(declaration.split())
        if found := re.fullmatch(r"enum \{(.*)\}", line):
            for entry in found[1].split(","):
                name, value = entry.split("=")
                api.constants[fold(name.strip())] = int(value, 0)
        elif found := re.fullmatch(r"typedef struct (\w+) \{(.*); \} \1", line):
            api.structs[fold(found[1])] = _lay_out([declarator(member) for member in found[2].split(";")])
        elif found := re.fullmatch(r"typedef (.*)", line):
            name, spelling = declarator(found[1])
            typedefs[name] = spelling
        elif found := re.fullmatch(r"(.*)\((.*)\)", line):
            name, result = declarator(found[1])
            parameters = [] if found[2] == "void" else found[2].split(",")
            api.functions[name] = [result, *(declarator(parameter)[1] for parameter in parameters)]
        else:
            raise ValueError(f"cannot read the declaration: {line}")
    return api


def _lay_out(members: list[tuple[str, str]]) -> dict:
    class Layout(ctypes.Structure):
        _fields_ = [(name, _ctype(spelling)) for name, spelling in members]

    return {
        "size": ctypes.sizeof(Layout),
        "fields": [[fold(name), spelling, getattr(Layout, name).offset] for name, spelling in members],
    }


def _ctype(spelling: str) -> type:
    if found := re.fullmatch(r"(.*)\[(\d+)\]", spelling):
        return _ctype(found[1]) * int(found[2])
    return ctypes.c_void_p if spelling.endswith("*") else getattr(ctypes, f"c_{spelling}")
