"""The contenders that are written in C, which the library built from c/ holds."""

import ctypes
import os
from functools import cache
from pathlib import Path

import cubind

from .workload import SOURCE, Rounds, Workload


class _Workload(ctypes.Structure):
    _fields_ = (
        ("device", ctypes.c_char_p),
        ("source", ctypes.c_char_p),
        ("cubin", ctypes.c_char_p),
        ("count", ctypes.c_int64),
        ("words", ctypes.c_void_p),
        ("scratch", ctypes.c_void_p),
    )


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(Path(os.environ["CUBIND_LIBRARY"]).with_name("libcubind_bench.so"))
    library.bench_error.restype = ctypes.c_char_p
    library.bench_open.restype = ctypes.c_void_p
    library.bench_round.restype = ctypes.c_double
    return library


@cache
def _cubin(target: str) -> bytes:
    return bytes(cubind.compile(SOURCE, targets=[target]).image(target))


def rounds(work: Workload, name: str, needs_words: bool = False) -> Rounds:
    library = _library()
    workload = _Workload(work.device.id.encode(), SOURCE.encode(), _cubin(work.target), work.count)
    if needs_words:
        workload.words, workload.scratch = work.words.ctypes.data, work.scratch.ctypes.data
    contender = ctypes.c_void_p(library.bench_open(name.encode(), ctypes.byref(workload)))
    try:
        while contender and (seconds := library.bench_round(contender)) >= 0:
            yield seconds
        raise RuntimeError(library.bench_error().decode())
    finally:
        library.bench_close(contender)
