"""The five jobs that cubind exists for."""

import ctypes
import dataclasses
import gc

import numpy as np
import pytest

import cubind

STRUCTS = """
__device__ __constant__ int K;
struct Results { float *A, *B, *C; };
struct Extra { float* N; };
__global__ void add(Results* src, Extra* e) {
  int i = threadIdx.x;
  src->C[i] = src->A[i] + src->B[i] + e->N[i] + K;
}
"""
PARAMETERS = """
__constant__ float param;
__constant__ float params[8];
__global__ void scale(float* out) { out[threadIdx.x] = param * params[threadIdx.x]; }
"""
POINTER = "__device__ float* A; __global__ void add(float theta) { A[threadIdx.x] += theta; }"
PAIR = """
struct Pair { int first, second; };
__global__ void put(int* out, Pair p) { out[threadIdx.x] = p.second; }
"""
ROWS = """
__global__ void sum(int** rows, const int* lengths, long long* sums) {
  int i = threadIdx.x;
  sums[i] = 0;
  for (int j = 0; j < lengths[i]; ++j) sums[i] += rows[i][j];
}
"""


def test_a_kernel_reads_a_constant_and_structs_of_arrays(dev):
    assert dev in cubind.devices()
    mod = dev.compile(STRUCTS)
    mod["K"] = 5
    ones = np.ones(10, np.int32)
    src = dev.array({"A": ones, "B": ones, "C": np.zeros(10, np.int32)}, mod.type("Results"))
    extra = dev.array({"N": np.full(10, 5, np.int32)}, mod.type("Extra"))
    mod.kernel("add")[1, 10](src, extra)
    result = src.read(deep=True)["C"]
    assert result.dtype == np.float32
    assert result.tolist() == [12.0] * 10


@pytest.mark.parametrize("typed", [True, False])
def test_the_parameters_of_a_prebuilt_module_are_set(dev, typed, tmp_path):
    target = f"sm_{dev.architecture or 75}"
    path = tmp_path / "scale.cubin"
    path.write_bytes(cubind.compile(PARAMETERS, targets=[target]).image(target))
    if dev.id == "host" and not typed:
        with pytest.raises(cubind.UnsupportedError, match="source"):
            dev.load(path)
        return
    mod = dev.load(path, source=PARAMETERS if typed else None)
    assert mod.typed is typed
    mod["param"] = 0.5 if typed else np.float32(0.5)
    mod["params"] = range(8) if typed else np.arange(8, dtype=np.float32)
    out = dev.zeros(8, np.float32)
    mod.kernel("scale")[1, 8](out)
    assert out.read().tolist() == [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5]
    with pytest.raises(KeyError, match=r"'parms'.*Did you mean 'params'"):
        mod["parms"] = np.float32(1)


def test_a_global_pointer_gets_memory_sized_at_run_time(dev):
    mod = dev.compile(POINTER)
    mod["A"] = dev.zeros(100, np.float32)
    gc.collect()
    add = mod.kernel("add")
    for _ in range(4000):
        add[1, 100](0.25)
    assert mod["A"].read().tolist() == [1000] * 100


class CPair(ctypes.Structure):
    _fields_ = (("first", ctypes.c_int), ("second", ctypes.c_int))


@dataclasses.dataclass
class DataPair:
    second: int
    first: int


RECORDS = np.array([(1, 2)], [("first", "i4"), ("second", "i4")])


@pytest.mark.parametrize(
    "pair",
    [
        RECORDS[0],
        RECORDS.reshape(()),
        RECORDS,
        {"first": 1, "second": 2},
        (1, 2),
        DataPair(2, 1),
        CPair(1, 2),
    ],
    ids=["record", "0-d", "1-element", "dict", "tuple", "dataclass", "ctypes"],
)
def test_a_struct_is_passed_by_value(dev, pair):
    out = dev.zeros(400, np.int32)
    dev.compile(PAIR).kernel("put")[1, 400](out, pair)
    assert out.read().tolist() == [2] * 400


def test_persistent_data_stays_on_the_device_between_calls(dev):
    before = dev.statistics().bytes_in_use
    kernel = dev.compile(ROWS).kernel("sum")
    sums = dev.zeros(5, np.int64)

    def launch():
        rows = dev.persistent(
            "matrix", lambda: dev.jagged((np.arange(10) + 10 * i for i in range(5)), np.int32)
        )
        kernel[1, 5](rows, rows.lengths, sums)

    launch()
    first = dev.statistics()
    sums.fill(-1)
    gc.collect()
    launch()
    assert (dev.statistics().allocations, dev.statistics().uploads) == (first.allocations, first.uploads)
    assert sums.read().tolist() == [45, 145, 245, 345, 445]
    sums.release()
    dev.forget("matrix")
    assert dev.statistics().bytes_in_use == before
