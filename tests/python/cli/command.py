"""Runs the cubind command."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import cubind

BUILD = Path(cubind._native.LIBRARY_PATH).parents[1]
PROGRAM = BUILD / "bin" / "cubind"
NO_COMPILER = {"CUBIND_NVRTC_DIR": "/nonexistent", "CUBIND_CACHE_DIR": "off"}


def run(*arguments: str | Path, **variables: str | None) -> subprocess.CompletedProcess[str]:
    """A variable given as None is unset."""
    environment = {name: value for name, value in (os.environ | variables).items() if value is not None}
    return subprocess.run([PROGRAM, *arguments], env=environment, capture_output=True, text=True, check=False)


def output(*arguments: str | Path, **variables: str | None) -> str:
    result = run(*arguments, **variables)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def refusal(*arguments: str | Path, status: int = 1, **variables: str | None) -> str:
    result = run(*arguments, **variables)
    assert (result.returncode, result.stdout) == (status, "")
    assert result.stderr.startswith("cubind: error: ")
    return result.stderr


def described(*arguments: str | Path, **variables: str | None) -> dict[str, Any]:
    return json.loads(output("inspect", "--json", *arguments, **variables))


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
