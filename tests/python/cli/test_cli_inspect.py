from collections.abc import Callable
from pathlib import Path

import pytest
from command import NO_COMPILER, described, output, refusal, run, write

import cubind

SOURCE = """
enum class Top : unsigned long long { all = ~0ULL };
struct Mixed { char tag; float4 v; unsigned a : 3, b : 7; union { short s; char c; }; };
using Alias = Mixed;
__constant__ Mixed mixed;
extern __device__ const int table[2][3] = {};
__global__ void add(float*, Top) {}
__global__ void add(const Alias* in) { extern __shared__ int s[]; s[0] = in->tag; }
"""


@pytest.fixture
def source(tmp_path: Path) -> Path:
    return write(tmp_path / "my kernels.cu", SOURCE)


def test_json_has_kernels_globals_and_layouts(source: Path) -> None:
    report = described(source)
    assert (report["target"], report["targets"]) == ("sm_90", ["sm_90"])
    assert {kernel.pop("name"): kernel for kernel in report["kernels"]} == {
        "add(float*, Top)": {
            "parameters": [{"name": "", "type": "float*", "size": 8}, {"name": "", "type": "Top", "size": 8}],
            "uses_dynamic_shared": False,
        },
        "add(Mixed const*)": {
            "parameters": [{"name": "in", "type": "const Mixed*", "size": 8}],
            "uses_dynamic_shared": True,
        },
    }
    assert report["globals"] == [
        {"name": "mixed", "type": "Mixed", "size": 48, "space": "constant", "const": False},
        {"name": "table", "type": "int[2][3]", "size": 24, "space": "device", "const": True},
    ]
    types = {each.pop("name"): each for each in report["types"]}
    assert types["Top"]["enumerators"] == [{"name": "all", "value": 2**64 - 1}]
    assert types["Alias"] == types["Mixed"]
    assert types["Mixed"] == {
        "type": "Mixed",
        "kind": "struct",
        "size": 48,
        "alignment": 16,
        "fields": [
            {"name": "tag", "type": "char", "offset": 0, "size": 1},
            {"name": "v", "type": "float4", "offset": 16, "size": 16},
            {"name": "a", "type": "unsigned int", "offset": 32, "size": 1, "bit_offset": 0, "bit_count": 3},
            {"name": "b", "type": "unsigned int", "offset": 32, "size": 2, "bit_offset": 3, "bit_count": 7},
            {"name": "s", "type": "short", "offset": 34, "size": 2},
            {"name": "c", "type": "char", "offset": 34, "size": 1},
        ],
        "padding": [{"offset": 1, "size": 15}, {"offset": 36, "size": 12}],
    }


def test_text_reads_like_the_source(source: Path) -> None:
    lines = [line.strip() for line in output("inspect", source).splitlines()]
    for line in [
        "add(float*, Top)",
        "add(const Mixed* in)  // uses extern __shared__",
        "__device__ const int[2][3] table",
        "36  (12 bytes of padding)",
        "all = 18446744073709551615",
        "using Alias = Mixed",
    ]:
        assert line in lines


def test_a_saved_program_is_described_with_no_compiler(source: Path, tmp_path: Path) -> None:
    cubind.compile(source, targets=["sm_90"]).save(tmp_path / "saved")
    assert described(tmp_path / "saved", **NO_COMPILER) == described(source)
    assert "only for sm_90" in refusal("inspect", tmp_path / "saved", "--target", "sm_80")
    assert "compiled already" in refusal("inspect", tmp_path / "saved", "-DN=1")


def test_each_target_has_its_own_types(tmp_path: Path) -> None:
    source = write(tmp_path / "a.cu", "__device__ char bytes[__CUDA_ARCH__];")
    output("compile", source, "-t", "sm_80", "-t", "compute_90", "-o", tmp_path / "saved")
    assert described(tmp_path / "saved")["globals"][0]["size"] == 800
    assert described(tmp_path / "saved", "-t", "compute_90")["globals"][0]["size"] == 900


def test_an_image_has_sizes_and_with_debug_data_types(nvcc: Callable[..., Path]) -> None:
    source = "__device__ double total; __global__ void add(short n) { total += n; }"
    codes = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 90)]
    fatbin = nvcc(source, "plain.fatbin", "-fatbin", *codes)
    report = described(fatbin, **NO_COMPILER)
    assert sorted(report["targets"]) == ["sm_80", "sm_90"]
    assert report["kernels"][0]["parameters"] == [{"name": "", "type": None, "size": 2}]
    assert "add(<2 bytes>)" in output("inspect", fatbin)
    assert "has no types" in refusal("generate", "--csharp", fatbin)
    assert "add(short n)" in output("inspect", nvcc(source, "debug.ptx", "-ptx", "-G"), **NO_COMPILER)


def test_settings_reach_the_compiler(tmp_path: Path) -> None:
    write(tmp_path / "include, too/box.h", "template <class T, int N> struct Box { T items[N]; };")
    text = """#include "box.h"
        static_assert(__cplusplus >= 202002, "");
        template <class T, int N> __global__ void fill(T (*x)[N + EXTRA]) {}"""
    report = described(
        *("-DEXTRA=1", "-I", tmp_path / "include, too", "--option=-std=c++20", "--compiler", "NVRTC"),
        *("--name", "fill<float, 2>", "--type", "Box<int, 5>", write(tmp_path / "a.CU", text)),
    )
    assert report["kernels"][0]["parameters"][0]["type"] == "float (*)[3]"
    assert [each["size"] for each in report["types"]][:1] == [20]


def test_warnings_stay_out_of_the_report(tmp_path: Path) -> None:
    result = run("inspect", "--json", write(tmp_path / "a.cu", "__global__ void f() { int idle; }"))
    assert (result.returncode, result.stdout[0]) == (0, "{")
    assert "a.cu(1): warning" in result.stderr


def test_bad_files_are_refused_by_name(tmp_path: Path, source: Path) -> None:
    cubind.compile(source, targets=["sm_90"]).save(tmp_path / "short")
    (tmp_path / "short").write_bytes((tmp_path / "short").read_bytes()[:-9])
    (tmp_path / "folder.cu").mkdir()
    for path, cause in [
        (tmp_path / "absent.cu", "No such file"),
        (tmp_path / "absent.cubin", "No such file"),
        (tmp_path / "folder.cu", "Is a directory"),
        (tmp_path / "short", "checksum"),
        (write(tmp_path / "empty.cubin", ""), "not a cubin"),
        (write(tmp_path / "kernels.txt", SOURCE), "*.cu"),
        (write(tmp_path / "wrong.cu", "\n__global__ void f() { oops; }"), "wrong.cu(2): error"),
        (write(tmp_path / "lonely.cu", '#include "friend.h"'), "its folder in --include-dir"),
    ]:
        message = refusal("inspect", path)
        assert cause in message
        assert str(path) in message
