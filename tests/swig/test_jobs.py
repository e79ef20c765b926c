"""The five samples, through the flat API."""

import os
from collections.abc import Iterator
from pathlib import Path

import cubind_swig as c
import numpy as np
import pytest

KERNELS = Path(__file__).parents[2] / "samples/kernels"


class Session:
    """A device, and the handles to release after a test."""

    def __init__(self, device: int) -> None:
        self.device = device
        self.handles = [device]

    def own(self, handle: int) -> int:
        self.handles.append(handle)
        return handle

    def compile(self, name: str) -> int:
        return self.own(c.cubind_module_compile(self.device, source(name)))

    def zeros(self, element: int, count: int) -> int:
        return self.own(c.cubind_buffer_zeros(self.device, element, [count], 0))

    def launch(self, module: int, kernel: str, grid: int, block: int, *arguments: c.cubind_value) -> None:
        config = c.cubind_launch_config(grid=[grid], block=[block])
        c.cubind_kernel_launch(self.own(c.cubind_module_kernel(module, kernel)), config, arguments)


@pytest.fixture(params=["host", "cuda"])
def session(request: pytest.FixtureRequest) -> Iterator[Session]:
    chosen = os.environ.get("CUBIND_DEVICE", "")
    demanded = chosen.startswith(request.param)
    try:
        opened = Session(c.cubind_device_open(chosen if demanded else request.param))
    except c.Error as error:
        if error.status == c.CUBIND_UNAVAILABLE and request.param == "cuda" and not demanded:
            pytest.skip("Needs a GPU")
        raise
    yield opened
    for handle in opened.handles:
        c.cubind_release(handle)


def source(name: str) -> c.cubind_source:
    return c.cubind_source(path=str(KERNELS / name))


def ints(items: object, name: str | None = None) -> c.cubind_value:
    array = np.array(items, np.int32)
    return c.cubind_value(c.CUBIND_I32, array, shape=array.shape, name=name)


def read(buffer: int, element: int, dtype: type) -> object:
    array = np.empty(c.cubind_buffer_get_info(buffer).shape, dtype)
    c.cubind_buffer_read(buffer, c.cubind_value(element, array, shape=array.shape), 0)
    return array.tolist()


def test_a_kernel_reads_a_constant_and_structs_of_arrays(session: Session) -> None:
    module = session.compile("structs.cu")
    c.cubind_symbol_write(session.own(c.cubind_module_symbol(module, "K")), ints(5), 0)

    def upload(struct: str, **fields: int) -> int:
        members = [ints([value] * 10, name) for name, value in fields.items()]
        record = c.cubind_value.of_list(members, c.CUBIND_VALUE_RECORD)
        element = session.own(c.cubind_type_find(module, struct))
        return session.own(c.cubind_buffer_upload(session.device, record, element, 0))

    src, extra = upload("Results", A=1, B=1, C=0), upload("Extra", N=5)
    session.launch(module, "add", 1, 10, *map(c.cubind_value.of_buffer, (src, extra)))

    result = session.own(read(session.own(c.cubind_buffer_field(src, "C")), c.CUBIND_BUFFER, np.uint64))
    assert read(result, c.CUBIND_F32, np.float32) == [12] * 10


def test_the_parameters_of_a_prebuilt_module_are_set(session: Session) -> None:
    target = f"sm_{c.cubind_device_get_info(session.device).architecture or 75}"
    program = session.own(c.cubind_program_compile(source("prebuilt.cu"), [target]))
    cubin = c.cubind_program_image(program, target)
    module = session.own(c.cubind_module_load(session.device, cubin, source("prebuilt.cu")))
    half = c.cubind_value(c.CUBIND_F64, np.float64(0.5), name="param")
    c.cubind_module_update(module, [half, ints(range(1, 9), "params")], 0)
    out = session.zeros(c.CUBIND_F32, 8)
    session.launch(module, "scale", 1, 8, c.cubind_value.of_buffer(out))

    assert read(out, c.CUBIND_F32, np.float32) == [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4]
    assert sorted(c.cubind_module_get_info(module).globals) == ["param", "params"]
    with pytest.raises(c.Error, match="params"):
        c.cubind_module_symbol(module, "parms")


def test_a_global_pointer_gets_memory_sized_at_run_time(session: Session) -> None:
    module = session.compile("global_pointer.cu")
    symbol = session.own(c.cubind_module_symbol(module, "A"))
    zeros = c.cubind_buffer_zeros(session.device, c.CUBIND_F32, [100], 0)
    c.cubind_symbol_bind(symbol, zeros)
    c.cubind_release(zeros)

    kernel = session.own(c.cubind_module_kernel(module, "increment"))
    theta = c.cubind_value(c.CUBIND_F32, np.float32(0.25))
    launch = c.cubind_kernel_bind(kernel, c.cubind_launch_config(grid=[1], block=[100]), [theta])
    c.cubind_launch_repeat(session.own(launch), 4000)

    bound = np.zeros((), np.uint64)
    c.cubind_symbol_read(symbol, c.cubind_value(c.CUBIND_BUFFER, bound), 0)
    assert read(session.own(int(bound)), c.CUBIND_F32, np.float32) == [1000] * 100


def test_a_struct_is_passed_by_value(session: Session) -> None:
    fields = [c.cubind_field("second", c.CUBIND_I64, 0), c.cubind_field("first", c.CUBIND_I64, 8)]
    pair = c.cubind_value(session.own(c.cubind_type_struct(fields, 16)), np.array([2, 1], np.int64))
    out = session.zeros(c.CUBIND_I32, 400)
    session.launch(session.compile("by_value.cu"), "take_second", 4, 100, c.cubind_value.of_buffer(out), pair)
    assert read(out, c.CUBIND_I32, np.int32) == [2] * 400


def test_a_host_enum_is_checked_by_its_names(session: Session) -> None:
    source = c.cubind_source(text="enum Solver { Euler, Verlet }; __device__ Solver solver;")
    module = session.own(c.cubind_module_compile(session.device, source))
    symbol = session.own(c.cubind_module_symbol(module, "solver"))

    def as_enum(name: str, data: np.ndarray) -> c.cubind_value:
        return c.cubind_value(session.own(c.cubind_type_enum(c.CUBIND_I8, [name], [1])), data)

    c.cubind_symbol_write(symbol, as_enum("Verlet", np.ones((), np.int8)), 0)
    result = np.zeros((), np.int8)
    with pytest.raises(c.Error, match="whose 'Euler' is 1, but Solver's 'Euler' is 0"):
        c.cubind_symbol_read(symbol, as_enum("Euler", result), 0)
    c.cubind_symbol_read(symbol, as_enum("Verlet", result), 0)
    assert result == 1
    with pytest.raises(c.Error, match="one value for each name"):
        c.cubind_type_enum(c.CUBIND_I8, ["Euler"], [0, 1])


def test_persistent_data_stays_on_the_device_between_calls(session: Session) -> None:
    device, module = session.device, session.compile("persistent.cu")
    sums = c.cubind_buffer_zeros(device, c.CUBIND_I64, [5], 0)

    def sum_rows() -> tuple[int, int]:
        rows = c.cubind_device_claim(device, "matrix")
        if rows == 0:
            rows = c.cubind_jagged_create(device, c.CUBIND_I32)
            for i in range(5):
                c.cubind_jagged_append(rows, [ints(np.arange(10) + 10 * i)])
            c.cubind_device_store(device, "matrix", rows)
        lengths = c.cubind_jagged_lengths(rows)
        session.launch(module, "sum_rows", 1, 5, *map(c.cubind_value.of_buffer, (rows, lengths, sums)))
        c.cubind_release(lengths)
        c.cubind_release(rows)
        counts = c.cubind_device_get_statistics(device)
        return counts.allocations, counts.bytes_uploaded

    assert sum_rows() == sum_rows()
    assert read(sums, c.CUBIND_I64, np.int64) == [45, 145, 245, 345, 445]
    c.cubind_release(sums)
    c.cubind_device_forget(device, "matrix")
    assert c.cubind_device_get_statistics(device).bytes_in_use == 0
