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


def test_an_unused_type_that_differs_between_targets_is_left_out(tmp_path: Path) -> None:
    source = write(tmp_path / "a.cu", "struct Tile { char c[__CUDA_ARCH__]; };" + KERNEL)
    assert "struct Tile" in output("generate", "--csharp", source, "--type=Tile", "-t", "sm_90")
    both = output("generate", "--csharp", source, "--type=Tile", "-t", "sm_80,sm_90")
    assert ("struct Tile" in both, "struct Pair" in both) == (False, True)


def declared_types(code: str) -> dict[str, list[str]]:
    """The public members of each struct, as "type Name"."""
    return {
        name: re.findall(r"public (?:required|ref) (.*?)(?:;| =>)", body)
        for name, body in re.findall(r"public struct (\w+)\n(.*?)\n {8}}", code, re.DOTALL)
    }


@pytest.mark.parametrize(("compiler", "scope"), [("nvrtc", "std"), ("nvcc", "std"), ("nvcc", "cuda::std")])
def test_library_types_do_not_depend_on_the_compiler(
    request: pytest.FixtureRequest, tmp_path: Path, compiler: str, scope: str
) -> None:
    if compiler == "nvcc":
        request.getfixturevalue("nvcc")
    folder = "cuda/std/" if scope == "cuda::std" else ""
    text = "".join(
        f"#include <{folder}{name}>\n" for name in ("array", "complex", "cstdint", "tuple", "utility")
    )
    text += f"""namespace s = {scope};
        __global__ void take(s::array<float3, 3>) {{}}
        __global__ void take(s::pair<char, s::uint64_t>) {{}}
        __global__ void others(s::array<int, 0>, s::complex<double>*, s::tuple<char, float*>*) {{}}"""
    code = output(
        "generate", "--csharp", write(tmp_path / "a.cu", text), "-t", "compute_75", "--compiler", compiler
    )
    assert declared_types(code) == {
        "StdArrayFloat3x3": ["global::System.Numerics.Vector3 this[int index]"],
        "Vector3Array3": [],
        "StdArrayInt0": [],
        "StdPairCharUnsignedLong": ["sbyte First", "ulong Second"],
        "StdTupleCharFloatPtr": ["sbyte _0", "global::Cubind.DeviceBuffer<float>? _1"],
        "ComplexDouble": ["double Real", "double Imag"],
    }
    assert sorted(re.findall(r"class (\w+)Kernel", code)) == [
        "Others",
        "TakeStdArrayFloat3x3",
        "TakeStdPairCharUnsignedLong",
    ]


def test_a_number_in_a_template_has_no_suffix(tmp_path: Path) -> None:
    text = """template <unsigned long R, long long C> struct tile_2u { int n; };
        __device__ tile_2u<16, 8> wide; __device__ tile_2u<1, 68> narrow; __device__ tile_2u<1, -2> odd;
        namespace v { template <unsigned N> struct A { int n; }; } __device__ v::A<1> one;
        template <unsigned N> struct V_A { int n; }; __device__ V_A<1> alike;"""
    code = output("generate", "--csharp", write(tmp_path / "a.cu", text), "-t", "sm_90")
    assert declared_types(code).keys() == {"Tile2u16x8", "Tile2u1x68", "Tile2u1Minus2", "v_A_1", "V_A_1"}


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("heat\N{EN DASH}sim\N{HORIZONTAL ELLIPSIS}", "HeatSim"),
        ("«wärme»\N{NO-BREAK SPACE}2\N{MULTIPLICATION SIGN}2", "Wärme22"),
        ("流体\N{FULLWIDTH LEFT PARENTHESIS}新\N{FULLWIDTH RIGHT PARENTHESIS}\N{ROCKET}", "流体新"),
        ("cost\N{THAI CURRENCY SYMBOL BAHT}sum\N{ETHIOPIC FULL STOP}", "CostSum"),
        ("\N{ARABIC-INDIC DIGIT THREE}d", "_\N{ARABIC-INDIC DIGIT THREE}d"),
    ],
)
def test_only_the_letters_and_digits_of_a_file_name_its_class(tmp_path: Path, stem: str, name: str) -> None:
    source = write(tmp_path / f"{stem}.cu", KERNEL)
    assert f"partial class {name}Module " in output("generate", "--csharp", source, "-t", "sm_90")
    assert "is not the name of a C# class" in refusal(
        "generate", "--csharp", source, "--class", stem, status=2
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], ["--name", "--type", "--include-dir"]),
        (["--msbuild"], ["Names", "Types", "IncludeDirectories"]),
    ],
)
def test_advice_names_the_callers_own_settings(tmp_path: Path, flags: list[str], words: list[str]) -> None:
    def advice(text: str, *options: str) -> str:
        source = write(tmp_path / "a.cu", text)
        return refusal("generate", "--csharp", "-t", "sm_90", *flags, *options, source)

    assert f"Each entry of {words[0]} must" in advice("__device__ int x;", "--name=absent")
    assert f"'Absent' in {words[1]} is not" in advice("__device__ int x;", "--type=Absent")
    message = advice('#include "its names= --name.h"')
    assert f"its folder in {words[2]}, or its text in a file beside the source." in message
    assert 'source file "its names= --name.h"' in message
