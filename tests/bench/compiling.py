"""Compiling with cubind, and with NVRTC alone."""

import ctypes
import os
import secrets

import cubind

from . import probe
from .workload import SOURCE, Rounds, Workload, expect, timed


def _new_source() -> str:
    """A source that no cache has seen."""
    return f"{SOURCE}\n__device__ unsigned nonce = {secrets.randbits(32)}u;\n"


def _loaded_nvrtc(target: str) -> ctypes.CDLL:
    """The very library that cubind compiles with."""
    cubind.compile(_new_source(), targets=[target])
    for name in ("libnvrtc.so.13", "libnvrtc.so.12"):
        try:
            return ctypes.CDLL(name, os.RTLD_NOLOAD)
        except OSError:
            continue
    raise RuntimeError("cubind has loaded no NVRTC that this benchmark knows")


def nvrtc_alone(work: Workload) -> Rounds:
    nvrtc = _loaded_nvrtc(work.target)
    major, minor = ctypes.c_int(), ctypes.c_int()
    nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    options = [f"-arch={work.target}".encode()]
    if (major.value, minor.value) >= (12, 9):
        options.append(b"--no-cache")

    def run() -> bytes:
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), _new_source().encode(), b"kernels.cu", 0, None, None)
        nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
        nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
        image = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetCUBIN(program, image)
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        return image.raw

    while True:
        seconds, image = timed(run)
        expect(b"sum_rows" in image)
        yield seconds


def cold(work: Workload) -> Rounds:
    while True:
        yield probe.compile_seconds(_new_source(), work.target)


def cold_in_new_process(work: Workload) -> Rounds:
    while True:
        yield probe.in_new_process(probe.compile_seconds, _new_source(), work.target)


def warm_in_new_process(work: Workload) -> Rounds:
    source = _new_source()
    cubind.compile(source, targets=[work.target])
    while True:
        yield probe.in_new_process(probe.compile_seconds, source, work.target)
