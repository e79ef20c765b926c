"""The package takes a library of its own major version that is no older than itself."""

import os
import subprocess

import pytest

import cubind
from cubind import _native

# The package is made to think that it is this version, which has others on every side.
IMPORT = """
    import sys, types
    sys.modules["cubind._version"] = types.SimpleNamespace(VERSION="3.9.2")
    from cubind import _native
"""


@pytest.fixture
def library(tmp_path):
    def make(source):
        (tmp_path / "fake.c").write_text(source)
        # Every other function comes from the real library.
        real = [
            "-Wl,--no-as-needed",
            _native.LIBRARY_PATH,
            f"-Wl,-rpath,{os.path.dirname(_native.LIBRARY_PATH)}",
        ]
        compiler = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "fake.c", "-o", "fake.so"]
        subprocess.run([*compiler, *(real if "cubind_version" in source else [])], cwd=tmp_path, check=True)
        return str(tmp_path / "fake.so")

    return make


def reporting(version):
    return f'const char* cubind_version(void) {{ return "{version}"; }}'


@pytest.mark.parametrize("version", ["3.9.2", "3.9.3", "3.10.0"])
def test_the_same_or_a_later_library_loads(python, library, version):
    result = python(IMPORT, CUBIND_LIBRARY=library(reporting(version)))
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("version", ["3.9.1", "3.8.7", "2.10.0", "4.0.0", "unknown"])
def test_another_library_is_refused_with_both_versions(python, library, version):
    path = library(reporting(version))
    assert python(IMPORT, CUBIND_LIBRARY=path).stderr.splitlines()[-1] == (
        "ImportError: cubind 3.9.2 for Python needs a library of version 3.9.2 or a later 3.x, "
        f"but {path} is version {version}. Unset or change CUBIND_LIBRARY"
    )


def test_a_file_that_is_not_cubind_is_named(python, library, tmp_path):
    for path in (library("int other;"), str(tmp_path / "fake.c"), str(tmp_path / "absent.so")):
        message = python("import cubind", CUBIND_LIBRARY=path).stderr.splitlines()[-1]
        assert message.startswith(f"ImportError: cannot load cubind's library: {path}")


def test_the_package_and_its_library_have_one_version():
    assert cubind.__version__ == _native.lib.cubind_version().decode()
