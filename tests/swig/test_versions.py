"""Each binding but Python's own refuses a library of another major version, or one older than itself."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import cubind

OWN = cubind.__version__
MAJOR, MINOR, PATCH = map(int, OWN.split("."))
OLDER = f"{MAJOR}.{MINOR - 1}.99" if MINOR else f"{MAJOR - 1}.99.99"
PROGRAMS = Path(os.environ["CUBIND_BUILD_DIR"], "dotnet/bin")
COMMANDS = {
    "C#": ["dotnet", PROGRAMS / "Samples/release/Samples.dll"],
    "SWIG Python": [sys.executable, "-c", "import cubind_swig"],
    "SWIG C#": [
        *("dotnet", PROGRAMS / "Cubind.Swig.Tests/release/Cubind.Swig.Tests.dll"),
        *("-class", "*TypemapTests", "-stopOnFail"),
    ],
}


def run_against(binding: str, version: str, folder: Path, *link: str) -> subprocess.CompletedProcess[str]:
    """Runs with a library that has only its version, and whatever `link` adds."""
    library = folder / "libcubind.so"
    (folder / "version.c").write_text(f'const char* cubind_version(void) {{ return "{version}"; }}')
    compiler = [os.environ.get("CC", "cc"), "-shared", "-fPIC"]
    subprocess.run([*compiler, folder / "version.c", "-o", library, *link], check=True)
    variable = "CUBIND_LIBRARY" if binding == "C#" else "LD_PRELOAD"
    return subprocess.run(
        COMMANDS[binding],
        env=os.environ | {variable: str(library)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("binding", COMMANDS)
@pytest.mark.parametrize("version", [OLDER, f"{MAJOR + 1}.{MINOR}.{PATCH}"])
def test_an_unsuitable_library_is_refused(binding: str, version: str, tmp_path: Path) -> None:
    result = run_against(binding, version, tmp_path, f"-Wl,-soname,libcubind.so.{MAJOR}")
    assert result.returncode != 0
    assert f"needs a library of version {OWN} or a later {MAJOR}.x" in result.stdout
    assert f"is version {version}" in result.stdout


@pytest.mark.parametrize("binding", COMMANDS)
def test_a_later_minor_version_is_accepted(binding: str, tmp_path: Path) -> None:
    real = ["-Wl,--no-as-needed", cubind._native.LIBRARY_PATH]
    result = run_against(binding, f"{MAJOR}.{MINOR + 10}.0", tmp_path, *real)
    assert result.returncode == 0, result.stdout
