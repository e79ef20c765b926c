"""The C# contenders. They take turns in a process of their own, beside a bare baseline of their own."""

import json
import os
import subprocess
from pathlib import Path

from .measure import Result

ROWS = ("launch", "repeat", "write")

_ROOT = Path(__file__).parents[2]


def measure(device_id: str) -> dict[str, list[Result]]:
    """The results for each of ROWS."""
    script = _ROOT / "scripts/dotnet.sh"
    environment = {**os.environ, "CUBIND_DEVICE": device_id}
    child = subprocess.run(
        [script, "bench"], cwd=_ROOT, env=environment, stdout=subprocess.PIPE, text=True, check=False
    )
    results: dict[str, list[Result]] = {row: [] for row in ROWS}
    for line in child.stdout.splitlines():
        if line.startswith("{"):
            entry = json.loads(line)
            results.setdefault(entry["row"], []).append(Result(entry["contender"], entry["median_us"]))
    if child.returncode:
        for row in ROWS:
            results[row].append(Result("C#", error=f"exited with status {child.returncode}"))
    return results
