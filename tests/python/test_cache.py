"""The compile cache, as several processes and unhelpful folders meet it."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cubind

ROOT = Path(__file__).parents[2]
C_SAMPLE = Path(cubind._native.LIBRARY_PATH).parents[1] / "bin" / "sample_by_value"

# Root may write to a read-only folder, unless it gives up that right.
WITHOUT_OVERRIDE = """
import ctypes, os, sys
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1
ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""

CLIENT = """
import sys
import cubind

device = cubind.device(sys.argv[1])
print("ready", flush=True)
sys.stdin.read()
source = "__global__ void put(int* out, int n) { *out = FACTOR * n; }"
module = device.compile(source, defines={"FACTOR": sys.argv[2]})
out = device.zeros((), "int")
module.kernel("put")[1, 1](out, 7)
print(out.read())
"""


def as_owner(*arguments):
    return [sys.executable, "-c", WITHOUT_OVERRIDE, *arguments]


def products(dev, cache, factors):
    """What a new process for each factor computes. They all start to compile at the same moment."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"CUBIND_CACHE_DIR": str(cache)}
    clients = [
        subprocess.Popen(as_owner("-c", CLIENT, dev.id, str(factor)), env=environment, text=True, **pipes)
        for factor in factors
    ]
    for client in clients:
        client.stdout.readline()
    with ThreadPoolExecutor(len(clients)) as pool:
        results = list(pool.map(subprocess.Popen.communicate, clients))
    assert [errors for _, errors in results] == [""] * len(clients)
    assert [client.returncode for client in clients] == [0] * len(clients)
    return [int(output) for output, _ in results]


def entries(cache):
    """An entry that is compiled again is a new file, since it is written by rename."""
    return {path: (path.stat().st_ino, path.stat().st_size) for path in (cache / "programs").iterdir()}


def test_sixteen_processes_share_an_empty_cache(dev, tmp_path, go_alone):
    if dev.architecture:
        go_alone()
    cache = tmp_path / "not" / "made" / "yet"
    assert products(dev, cache, [2, 3] * 8) == [14, 21] * 8
    stored = entries(cache)
    assert [path.suffix for path in stored] == [".program"] * 2
    assert products(dev, cache, [2, 3]) == [14, 21]
    assert entries(cache) == stored


def test_sixteen_c_programs_share_an_empty_cache(dev, tmp_path, go_alone):
    if dev.architecture:
        go_alone()
    environment = os.environ | {"CUBIND_CACHE_DIR": str(tmp_path), "CUBIND_DEVICE": dev.id}
    samples = [subprocess.Popen(C_SAMPLE, cwd=ROOT, env=environment) for _ in range(16)]
    assert [sample.wait() for sample in samples] == [0] * 16
    assert [path.suffix for path in entries(tmp_path)] == [".program"]


def test_a_truncated_entry_is_compiled_again(dev, tmp_path):
    assert products(dev, tmp_path, [2]) == [14]
    [entry] = entries(tmp_path)
    half = entry.stat().st_size // 2
    os.truncate(entry, half)
    assert products(dev, tmp_path, [2]) == [14]
    assert entry.stat().st_size > half


def test_another_build_of_cubind_compiles_again(dev, tmp_path, monkeypatch):
    library = Path(shutil.copy(cubind._native.LIBRARY_PATH, tmp_path))
    monkeypatch.setenv("CUBIND_LIBRARY", str(library))
    # The copy must still find what lies beside the original.
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path(cubind._native.LIBRARY_PATH).parent), prepend=":")
    for size, count in [(0, 1), (0, 1), (1, 2)]:
        with library.open("ab") as file:
            file.write(bytes(size))
        assert products(dev, tmp_path, [2]) == [14]
        assert len(entries(tmp_path)) == count


def test_a_read_only_cache_is_no_obstacle(dev, tmp_path):
    full, empty = tmp_path / "full", tmp_path / "empty"
    assert products(dev, full, [2]) == [14]
    stored = entries(full)
    empty.mkdir(0o500)
    (full / "programs").chmod(0o500)
    probe = subprocess.run(
        as_owner("-c", f"open({str(empty / 'probe')!r}, 'x')"), capture_output=True, check=False
    )
    if probe.returncode == 0:
        pytest.skip("needs a user whom permissions bind")
    assert products(dev, full, [2, 3]) == [14, 21]
    assert entries(full) == stored
    assert products(dev, empty, [2]) == [14]
    assert not list(empty.iterdir())
