import fcntl
import gc
import os
import shutil
import subprocess
import sys
import textwrap

import pytest

import cubind


def open_gpu():
    wanted = os.environ.get("CUBIND_DEVICE", "")
    if wanted.startswith("cuda"):
        return cubind.device(wanted)
    if wanted == "host" or len(cubind.devices()) == 1:
        pytest.skip("needs a GPU")
    return cubind.device("cuda")


def checked_for_leaks(device):
    gc.collect()
    before = device.statistics()[:2]
    yield device
    gc.collect()
    assert device.statistics()[:2] == before, "the test's device memory was not freed"


@pytest.fixture(scope="session", autouse=True)
def _quick_collections():
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def go_alone(tmp_path_factory):
    """Waits until no other worker runs a test, and keeps it so. A GPU's free memory is common to them all."""
    with (tmp_path_factory.getbasetemp().parent / "turns").open("a") as turns:
        fcntl.flock(turns, fcntl.LOCK_SH)
        yield lambda: fcntl.flock(turns, fcntl.LOCK_EX)


@pytest.fixture(params=["host", "cuda"])
def dev(request):
    yield from checked_for_leaks(cubind.device("host") if request.param == "host" else open_gpu())


@pytest.fixture
def gpu():
    yield from checked_for_leaks(open_gpu())


@pytest.fixture
def host():
    yield from checked_for_leaks(cubind.device("host"))


@pytest.fixture
def nvcc(tmp_path):
    """Compiles source text with nvcc, and gives the output's path."""
    program = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
    if program is None:
        pytest.skip("needs nvcc")

    def run(source, output, *options):
        (tmp_path / "input.cu").write_text(source)
        compiler = ["-ccbin", os.environ["CXX"]] if "CXX" in os.environ else []
        subprocess.run([program, *compiler, *options, "input.cu", "-o", output], cwd=tmp_path, check=True)
        return tmp_path / output

    return run


@pytest.fixture
def python():
    """Runs a script in a new interpreter. A variable given as None is unset."""

    def run(script, **variables):
        environment = {name: value for name, value in (os.environ | variables).items() if value is not None}
        command = [sys.executable, "-c", textwrap.dedent(script)]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=300, check=False
        )

    return run
