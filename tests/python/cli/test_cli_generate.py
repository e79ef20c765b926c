"""What needs no C# compiler. tests/dotnet/consumer compiles and runs the generated code."""

import base64
import re
from pathlib import Path

import pytest
from command import NO_COMPILER, output, refusal, write

KERNEL = "struct Pair { int a, b; }; __global__ void take(Pair p) {}"


def test_a_saved_program_gives_the_same_file_and_lies_inside_it(tmp_path: Path) -> None:
    source = write(tmp_path / "2d fluid-sim.cu", KERNEL)
    saved = source.with_suffix(".cubind")
    output("compile", source, "-t", "sm_90", "-o", saved)
    code = output("generate", "--csharp", source, "-t", "sm_90")
    assert output("generate", "--csharp", saved, **NO_COMPILER) == code
    assert "partial class _2dFluidSimModule " in code
    assert base64.b64decode(re.findall(r'"(.*)"u8', code)[0], validate=True) == saved.read_bytes()
    assert "takes no --target" in refusal("generate", "--csharp", saved, "-t", "sm_80")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("struct In { char c[__CUDA_ARCH__]; }; struct S { In* in; }; __global__ void f(S s) {}", "f"),
        ("enum E { e = __CUDA_ARCH__ }; __device__ E chosen;", "chosen"),
        ("#if __CUDA_ARCH__ >= 900\n__global__ void newer() {}\n#endif", "newer"),
    ],
)
def test_targets_must_agree_on_kernels_and_globals(tmp_path: Path, text: str, name: str) -> None:
    source, result = write(tmp_path / "a.cu", text), tmp_path / "A.g.cs"
    message = refusal("generate", "--csharp", source, "-t", "sm_80,sm_90", "-o", result)
    assert all(words in message for words in (f"'{name}'", "sm_80", "sm_90"))
    assert not result.exists()


def test_another_type_that_differs_is_left_out(tmp_path: Path) -> None:
    source = write(tmp_path / "a.cu", "struct Tile { char c[__CUDA_ARCH__]; };" + KERNEL)
    assert "struct Tile" in output("generate", "--csharp", source, "--type=Tile", "-t", "sm_90")
    both = output("generate", "--csharp", source, "--type=Tile", "-t", "sm_80,sm_90")
    assert ("struct Tile" in both, "struct Pair" in both) == (False, True)
