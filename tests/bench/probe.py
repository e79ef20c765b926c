"""Measurements that an earlier one would spoil, and that therefore run in a process of their own."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from itertools import repeat
from pathlib import Path

import numpy as np

import cubind

from .workload import ROW_LENGTH, SOURCE, SPAN_LENGTH, Rounds, Workload, expect, timed


def in_new_process(function: Callable[..., float], *arguments: str | int) -> float:
    command = [sys.executable, "-m", f"{__package__}.probe", function.__name__, json.dumps(arguments)]
    child = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if child.returncode:
        raise RuntimeError(f"status {child.returncode}: {child.stderr.strip()}")
    return float(child.stdout)


def memory(work: Workload, function: Callable[[str, int], float]) -> Rounds:
    while True:
        yield in_new_process(function, work.device.id, work.count)


def compile_seconds(source: str, target: str) -> float:
    seconds, program = timed(lambda: cubind.compile(source, targets=[target]))
    expect(b"sum_rows" in bytes(program.image(target)))
    return seconds


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _peak_bytes(device: cubind.Device, work: Callable[[], object]) -> int:
    """How far `work` raises the host's memory at its peak, plus the GPU memory that its result holds."""
    # Sampled, because the kernel's own high-water mark cannot be reset everywhere.
    done = threading.Event()
    samples = [_resident_bytes()]

    def sample() -> None:
        while not done.wait(0.002):
            samples.append(_resident_bytes())

    on_device = device.statistics().bytes_in_use
    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    _result = work()
    device.synchronize()
    done.set()
    sampler.join()
    on_device = device.statistics().bytes_in_use - on_device if device.architecture else 0
    return max(*samples, _resident_bytes()) - samples[0] + on_device


def transfer_bytes(device_id: str, count: int) -> float:
    device, words = cubind.device(device_id), np.arange(count, dtype=np.int32)
    x = device.zeros(count, np.int32)
    device.synchronize()
    return _peak_bytes(device, lambda: (x.write(words), x.read(out=words)))


def rows_bytes(device_id: str, count: int) -> float:
    device, row = cubind.device(device_id), np.arange(ROW_LENGTH, dtype=np.int32)
    device.zeros(1, np.int32)
    return _peak_bytes(device, lambda: (rows := device.jagged(repeat(row, count), np.int32), rows.lengths))


def structs_bytes(device_id: str, count: int) -> float:
    device = cubind.device(device_id)
    span = device.compile(SOURCE).type("Span")
    spans = [{"n": SPAN_LENGTH, "data": row} for row in np.ones((count, SPAN_LENGTH), np.int32)]
    device.array(spans[:1], span)
    return _peak_bytes(device, lambda: device.array(spans, span))


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*json.loads(sys.argv[2])))
