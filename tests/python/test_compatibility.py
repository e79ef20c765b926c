"""What was written or saved against each release still works. docs/compatibility.md has the promise."""

import ctypes
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import cubind
from c_header import parse
from declarations import pascal_case, python_lines

TESTS = Path(__file__).parents[1]
surface = runpy.run_path(str(TESTS / "compat/surface.py"))


@pytest.fixture(params=sorted(TESTS.glob("compat/[0-9]*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


def run_in(release, dev, *command):
    environment = os.environ | {"CUBIND_DEVICE": dev.id}
    result = subprocess.run(
        command, cwd=release, env=environment, capture_output=True, text=True, check=False
    )
    assert (result.returncode, result.stderr) == (0, "")


def lost(listing, current):
    return [line for line in listing.read_text().splitlines() if line not in current]


def binary_interface(text):
    """What a compiled caller depends on: each function's types, each constant, and each struct's layout."""
    header, classes = parse(text), {}
    exec("\n".join(python_lines(header)), classes)

    def resolved(spelling):
        base = spelling.replace("const", "").strip("* ")
        return header.typedefs.get(base, base) + "*" * spelling.count("*")

    functions = {
        name: [resolved(result), *(resolved(parameter.type) for parameter in parameters)]
        for name, (result, parameters) in header.functions.items()
    }
    structs = {}
    for name, fields in header.structs.items():
        layout = classes[pascal_case(name)]
        places = [(f.name, resolved(f.type), f.length, getattr(layout, f.name).offset) for f in fields]
        structs[name] = ctypes.sizeof(layout), places
    return functions | header.constants, structs


def breaks(old_header, new_header):
    (old, old_structs), (new, new_structs) = binary_interface(old_header), binary_interface(new_header)
    found = [name for name, meaning in old.items() if new.get(name) != meaning]
    for name, (size, fields) in old_structs.items():
        _, now = new_structs.get(name, (0, []))
        added = now[len(fields) :]
        # An old caller leaves the padding at a struct's end unset.
        may_grow = fields[0][0] == "size" and all(offset >= size for *_, offset in added)
        if now[: len(fields)] != fields or (added and not may_grow):
            found.append(name)
    return found


def test_this_release_is_frozen():
    major, minor, _patch = cubind.__version__.split(".")
    assert (TESTS / f"compat/{major}.{minor}.0").is_dir()


def test_every_symbol_is_still_exported(release):
    assert lost(release / "symbols.txt", surface["exported_symbols"]()) == []


def test_only_the_header_is_exported():
    assert surface["exported_symbols"]() == sorted(parse(surface["HEADER"].read_text()).functions)


def test_the_header_has_only_grown(release):
    assert breaks((release / "cubind.h").read_text(), surface["HEADER"].read_text()) == []


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("cubind_device_at(uint32_t", "cubind_device_at(uint64_t", ["cubind_device_at"]),
        ("CUBIND_BAD_INDEX = 6", "CUBIND_BAD_INDEX = 60", ["CUBIND_BAD_INDEX"]),
        ("} cubind_value;", "uint64_t more; } cubind_value;", ["cubind_value"]),
        ("uint32_t max_threads;", "uint32_t more; uint32_t max_threads;", ["cubind_kernel_info"]),
        ("} cubind_source;", "uint64_t more; } cubind_source;", []),
    ],
)
def test_a_break_in_the_header_is_noticed(old, new, broken):
    header = surface["HEADER"].read_text()
    assert old in header
    assert breaks(header, header.replace(old, new)) == broken


def test_python_has_every_name_and_parameter(release):
    assert lost(release / "python.txt", surface["python_surface"]()) == []


def test_the_command_has_every_option(release):
    assert lost(release / "command.txt", surface["command_options"]()) == []


def test_every_setting_is_still_read(release):
    if not (TESTS.parent / "bindings/dotnet/Cubind.Build").is_dir():
        pytest.skip("needs the checkout")
    assert lost(release / "settings.txt", surface["settings"]()) == []


def cut_to(model, value):
    """The value without the keys that were added since the model."""
    if isinstance(model, dict):
        return {key: cut_to(item, value[key]) for key, item in model.items()}
    return [cut_to(*pair) for pair in zip(model, value, strict=True)] if isinstance(model, list) else value


@pytest.mark.parametrize("target", surface["TARGETS"])
def test_a_saved_program_is_described_as_it_was(release, target):
    then = json.loads((release / "inspect.json").read_text()) | {"target": target}
    now = json.loads(surface["command"]("inspect", "--json", "--target", target, release / "saved.program"))
    for description in (then, now):
        # Each target has its own order.
        description["types"].sort(key=lambda kind: kind["name"])
    assert cut_to(then, now) == then


def test_each_releases_python_client_still_runs(release, dev):
    run_in(release, dev, sys.executable, "client.py")


@pytest.mark.parametrize("header", ["its own header", "today's header"])
def test_each_releases_c_client_still_compiles_and_runs(release, dev, header, tmp_path):
    folder = release if header == "its own header" else surface["HEADER"].parent
    compiler, client = os.environ.get("CC", "cc"), tmp_path / "client"
    library = Path(os.environ["CUBIND_LIBRARY"])
    link = [library, f"-Wl,-rpath,{library.parent}", "-Wl,--allow-shlib-undefined"]
    # CPATH names today's header, and a folder that is named twice loses its place.
    environment = {name: value for name, value in os.environ.items() if name != "CPATH"}
    subprocess.run(
        [compiler, "-std=c99", "-I", folder, release / "client.c", "-o", client, *link],
        env=environment,
        check=True,
    )
    run_in(release, dev, client)


@pytest.mark.parametrize("target", surface["TARGETS"][:2])
def test_a_saved_program_has_its_gpu_images_where_there_is_no_gpu(release, target):
    program = cubind.Program.load(release / "saved.program")
    assert list(program.targets) == surface["TARGETS"]
    image = program.image(target)
    assert image.startswith(b"\x7fELF") if target == "sm_90" else b".target sm_75" in image
    assert b"sum_rows" in image
