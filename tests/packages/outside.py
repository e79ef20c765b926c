"""What the package tests need to act as a user who has never seen the checkout."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["CUBIND_BUILD_DIR"])
TOOLS = Path(os.environ["CONDA_PREFIX"])
CC, CXX = (TOOLS / "bin" / os.environ[name] for name in ("CC", "CXX"))
VERSION = re.search(r"project\(cubind VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
JOBS = ["structs", "prebuilt", "global_pointer", "by_value", "persistent"]
LICENCES = {"LICENSE", *(f"licenses/{path.name}" for path in (ROOT / "licenses").iterdir())}

# Nothing that leads to cubind, to its dependencies or to NVRTC. The host device needs some C++ compiler.
CLEAN = {
    "PATH": "/usr/bin:/bin",
    "CUBIND_HOST_CXX": CXX,
    "CUBIND_DEVICE": os.environ.get("CUBIND_DEVICE", "host"),
    "CUBIND_CACHE_DIR": os.environ.get("CUBIND_CACHE_DIR", "off"),
}
BUILD_TOOLS = {"PATH": f"{TOOLS}/bin:/usr/bin:/bin", "CC": CC, "CXX": CXX}


def attempt(*command, cwd="/", **variables):
    return subprocess.run(
        command, cwd=cwd, env=CLEAN | variables, capture_output=True, text=True, timeout=900, check=False
    )


def run(*command, **settings):
    result = attempt(*command, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def code(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    return "\n".join(blocks)


def dynamic_section(binary, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run(str(CC).removesuffix("gcc") + "readelf", "-d", binary))


def assert_stands_alone(folder):
    """No program or library in the folder knows where it was built, or needs more than the system has."""
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert binaries
    for path in files:
        for place in (ROOT, TOOLS, BUILD):
            assert f"{place}/".encode() not in path.read_bytes(), f"{path} mentions {place}"
    for binary in binaries:
        for entry in dynamic_section(binary, "R(?:UN)?PATH"):
            assert all(part.startswith("$ORIGIN") for part in entry.split(":")), f"{binary}: {entry}"
        for name, place in re.findall(r"(\S+) => (\S+)", run("ldd", binary)):
            is_system = re.match(r"lib(c|m|dl|rt|pthread|z)\.so", name) and place.startswith("/")
            assert is_system or Path(place).is_relative_to(folder), f"{binary} gets {name} from {place}"
