import os
import re
import subprocess
from pathlib import Path

import pytest
from command import BUILD, NO_COMPILER, run, write

import cubind


def checkup(**variables: str | None) -> tuple[int, dict[str, tuple[str, str]]]:
    """The exit status, and each subject's last verdict and text."""
    result = run("doctor", **variables)
    rows = re.findall(r"^(\S+) +(.{14})(.*(?:\n .*)*)", result.stdout, re.MULTILINE)
    assert result.stderr == ""
    return result.returncode, {subject.strip(): (verdict, text) for verdict, subject, text in rows}


def with_driver(folder: Path) -> dict[str, str | None]:
    path = os.pathsep.join([str(folder), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])])
    return {"LD_LIBRARY_PATH": path, "CUBIND_DEVICE": None}


def test_a_working_machine_passes(dev: cubind.Device, tmp_path: Path) -> None:
    status, rows = checkup(CUBIND_DEVICE=dev.id, CUBIND_CACHE_DIR=str(tmp_path))
    assert (status, rows["default"], rows["launch"][0]) == (0, ("ok", dev.id), "ok")
    assert dev.name in rows[dev.id][1]
    version, library = rows["NVRTC"][1].split(", ")
    assert Path(library).name.startswith("libnvrtc.so." + version.split(".")[0])
    assert Path(rows["headers"][1], "cuda_fp16.h").exists()
    assert rows["cache"] == ("ok", str(tmp_path / "programs"))
    assert list((tmp_path / "programs").iterdir()) == [], "a cached kernel would hide a broken compiler"


def test_a_gpu_is_listed_and_tried() -> None:
    if not (BUILD / "scripted/libcuda.so.1").exists():
        pytest.skip("needs the scripted driver")
    status, rows = checkup(**with_driver(BUILD / "scripted"))
    assert (status, rows["driver"]) == (0, ("ok", "for CUDA 13.0"))
    assert rows["launch"] == ("ok", "a kernel compiled and ran on cuda:0")


def test_a_driver_that_is_too_old_fails(tmp_path: Path) -> None:
    source = write(tmp_path / "old.c", "int cuDriverGetVersion(int* version) { *version = 11080; return 0; }")
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, "-shared", "-fPIC", source, "-o", tmp_path / "libcuda.so.1"], check=True)
    status, rows = checkup(**with_driver(tmp_path))
    assert (status, rows["driver"][0], rows["NVRTC"][0]) == (1, "FAILED", "ok")
    assert re.search(r"CUDA 11\.8.*Update the driver", rows["driver"][1])


def test_no_gpu_fails_only_if_one_is_asked_for() -> None:
    status, rows = checkup(CUDA_VISIBLE_DEVICES="", CUBIND_DEVICE=None)
    assert (status, rows["driver"][0], rows["default"]) == (0, "absent", ("ok", "host"))
    status, rows = checkup(CUDA_VISIBLE_DEVICES="", CUBIND_DEVICE="cuda")
    assert (status, rows["default"][0]) == (1, "FAILED")


def test_what_is_missing_comes_with_its_fix() -> None:
    status, rows = checkup(
        **NO_COMPILER, CUBIND_DEVICE="host", CUBIND_NVCC="/nonexistent", CUBIND_HOST_CXX="/nonexistent"
    )
    assert (status, rows["launch"][0]) == (1, "FAILED")
    for subject, verdict, fix in [
        ("NVRTC", "FAILED", "Install the CUDA toolkit"),
        ("nvcc", "absent", "set CUBIND_NVCC"),
        ("C++ compiler", "FAILED", "set CUBIND_HOST_CXX"),
        ("cache", "absent", "Unset it"),
    ]:
        assert rows[subject][0] == verdict
        assert fix in rows[subject][1]


def test_a_cache_that_others_can_write_to_is_reported(tmp_path: Path) -> None:
    (tmp_path / "programs").mkdir()
    (tmp_path / "programs").chmod(0o777)
    _, rows = checkup(**NO_COMPILER | {"CUBIND_CACHE_DIR": str(tmp_path)})
    assert rows["cache"][0] == "absent"
    assert "not yours alone" in rows["cache"][1]
