"""Programs travel to Dask's workers, whose data stays on their devices."""

import importlib.util
import os
import re
import subprocess
import sys

import pytest
from test_docs import DASK_HEADING, ROOT, blocks

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("distributed"), reason="needs dask.distributed")


def run(script, dev):
    variables = os.environ | {"CUBIND_DEVICE": dev.id}
    result = subprocess.run(
        [sys.executable, script], env=variables, capture_output=True, text=True, timeout=300, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_each_worker_of_a_sweep_uploads_once(dev):
    output = run(ROOT / "samples/dask/sweep.py", dev)
    assert "best slope: 2.5\n" in output
    workers = re.findall(r"tcp://127\.0\.0\.1:\d+: tasks=(\d+) uploads=(\d+) bytes=(\d+)", output)
    assert len(workers) >= 2
    assert sum(int(tasks) for tasks, _, _ in workers) == 32
    assert {(uploads, size) for _, uploads, size in workers} == {("1", str(4096 * 8))}


def test_the_guides_example_runs(dev, tmp_path):
    section = (ROOT / "docs/guide/python.md").read_text().partition(DASK_HEADING)[2]
    (tmp_path / "main.py").write_text(blocks(section, "python"))
    assert run(tmp_path / "main.py", dev) == "[0, 6, 12, 18]\n"
