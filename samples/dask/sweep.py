"""Sweeps a line's slope over a Dask cluster. Each worker has one device, and uploads the points once.

Takes a scheduler's address, or else starts two or more workers on this machine.
"""

import logging
import sys
from pathlib import Path

import numpy as np
from distributed import Client, Nanny, Scheduler, SpecCluster, get_worker

import cubind


def load_points() -> np.ndarray:
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, 4096)
    return np.stack([x, 2.5 * x + random.normal(0, 0.1, x.size)], axis=1)


def evaluate(slope: float, program: cubind.Program) -> tuple[float, str]:
    dev = cubind.device()
    points = dev.persistent("points", lambda: dev.array(load_points(), "float2"))
    total = dev.zeros(1, np.float64)
    dev.load(program).kernel("squared_error").over(len(points))(points, len(points), slope, total)
    return total.read().item(), get_worker().address


def target() -> str:
    architecture = cubind.device().architecture
    return f"sm_{architecture}" if architecture else "host"


def local_cluster() -> SpecCluster:
    devices = [dev.id for dev in cubind.devices() if dev.architecture]
    if len(devices) < 2 or not cubind.device().architecture:
        devices = [cubind.device().id] * 2
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    each = {"nthreads": 1, "silence_logs": logging.WARNING, **local}
    workers = {
        number: {"cls": Nanny, "options": {"env": {"CUBIND_DEVICE": device}, **each}}
        for number, device in enumerate(devices)
    }
    return SpecCluster(workers, {"cls": Scheduler, "options": local}, silence_logs=logging.WARNING)


def sweep(client: Client) -> None:
    # Compiled once, here. The workers get it pickled, and need no compiler.
    program = cubind.compile(Path(__file__).with_suffix(".cu"), sorted(set(client.run(target).values())))
    slopes = np.arange(32) / 8
    errors, workers = zip(*client.gather(client.map(evaluate, slopes, program=program)), strict=True)

    x, y = load_points().T
    np.testing.assert_allclose(errors, [np.sum((y - slope * x) ** 2) for slope in slopes], rtol=1e-4)
    print(f"best slope: {slopes[np.argmin(errors)]}")
    for worker, used in client.run(lambda: cubind.device().statistics()).items():
        print(f"{worker}: tasks={workers.count(worker)} uploads={used.uploads} bytes={used.bytes_uploaded}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        with Client(sys.argv[1]) as client:
            sweep(client)
    else:
        with local_cluster() as cluster, Client(cluster) as client:
            sweep(client)
