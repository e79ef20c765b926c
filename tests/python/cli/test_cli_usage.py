import os
import re
import subprocess
from pathlib import Path

import pytest
from command import PROGRAM, output, refusal, run

import cubind


def test_the_version_is_the_packages() -> None:
    assert output("--version") == f"cubind {cubind.__version__}\n"


def test_running_with_no_command_lists_the_commands() -> None:
    result = run()
    assert result.returncode == 2
    assert all(name in result.stderr for name in ("doctor", "inspect", "compile", "generate"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("frobnicate", "frobnicate"),
        ("doctor --fast", "--fast"),
        ("inspect", "FILE"),
        ("inspect a.cu -t sm_80,sm_90", "one --target"),
        ("inspect a.cu --compiler gcc", "gcc"),
        ("compile a.cu", "--output"),
        ("generate a.cu", "--csharp"),
        ("generate --csharp a.cu --depfile a.d", "--output"),
        ("generate --csharp a.cu --namespace a..b", "'a..b' is not the name of a C# namespace"),
        ("generate --csharp a.cu --class 2d", "'2d' is not the name of a C# class"),
        ("generate --csharp a.cu --class Types", "'Types' is the name of one of"),
    ],
)
def test_a_wrong_command_line_has_status_2(line: str, cause: str) -> None:
    assert cause in refusal(*line.split(), status=2)


def test_output_that_is_lost_is_a_failure() -> None:
    with open("/dev/full", "w") as full:
        result = subprocess.run([PROGRAM, "--version"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert (result.returncode, result.stderr) == (1, b"cubind: error: cannot write to standard output\n")


def test_the_manuals_commands_run(tmp_path: Path) -> None:
    page = (Path(__file__).parents[3] / "docs/reference/cli.md").read_text()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    environment = os.environ | {"PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"}

    def shell(script: str) -> str:
        return subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment, text=True)

    for language, text in blocks:
        if language == "cuda":
            (tmp_path / "sim.cu").write_text(text)
        elif language == "console":
            line, printed = text.removeprefix("$ ").split("\n", 1)
            assert shell(line) == printed
        else:
            shell(text)
    assert "partial class SimModule" in (tmp_path / "Sim.g.cs").read_text()
