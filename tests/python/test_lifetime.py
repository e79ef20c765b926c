"""Memory stays alive while any pointer on the device points into it, and no longer."""

import ctypes
import gc
import mmap
import weakref

import numpy as np
import pytest

import cubind

SOURCE = """
struct Row { int n; float* data; };
struct Box { float* p; };
struct Link { Link* other; };
struct Tagged { unsigned long long tag; float* p; };
union Either { float* p; double x; };
__device__ const float* table;
__device__ float *A, *B;
__device__ Box* boxes;
__device__ Row pair;
__device__ void* untyped;
__global__ void set(const float* p) { table = p; }
__global__ void set_member(Row row) { table = row.data; }
__global__ void set_nested(const Row* row) { table = row->data; }
__global__ void set_end(const float* p, int n) { table = p + n; }
__global__ void get(float* out, int first) { out[threadIdx.x] = table[first + (int)threadIdx.x]; }
__global__ void reverse(const Row* in, Row* out, int n) { out[threadIdx.x] = in[n - 1 - threadIdx.x]; }
__global__ void keep(Box* box) { box->p = A; }
__global__ void swap(Box* a, Box* b) { float* p = a->p; a->p = b->p; b->p = p; }
__global__ void put(Box* box, float* p) { box->p = p; }
__global__ void put_either(Either* either, float* p) { either->p = p; }
__global__ void put_untyped(void* place, float* p) { ((Box*)place)[1].p = p; }
__global__ void get_untyped(const void* place) { table = ((const Box*)place)[1].p; }
__global__ void put_in_arena(unsigned char* arena, float* p) { boxes = (Box*)arena; boxes[1].p = p; }
__global__ void put_behind_global(float* p) { ((Box*)untyped)[1].p = p; }
__global__ void unbox(const Box* box, float* out) { out[threadIdx.x] = box->p[threadIdx.x]; }
__global__ void remember(const float* p, float* out) {
  static const float* kept;
  if (p) kept = p; else out[threadIdx.x] = kept[threadIdx.x];
}
"""
DATA = [1, 2, 3, 4]


@pytest.fixture
def mod(dev):
    with dev.compile(SOURCE, types=["Link", "Tagged"]) as module:
        yield module


def churn(dev):
    """Collects, and then overwrites any memory that was freed. Gives the allocations that were in use."""
    gc.collect()
    in_use = dev.statistics().allocations_in_use
    for _ in [dev.array(np.full(4, 99, np.float32)) for _ in range(16)]:
        pass
    return in_use


def seen(dev, kernel, *arguments):
    """The four numbers that a kernel copies to its `out`, after a collection."""
    churn(dev)
    out = dev.zeros(4, "float")
    kernel[1, 4](*[out if argument is ... else argument for argument in arguments])
    return out.read().tolist()


def data(dev):
    return dev.array(DATA, "float")


@pytest.mark.parametrize("given", ["host data", "a buffer"])
@pytest.mark.parametrize("kernel", ["set", "set_member", "set_nested"])
@pytest.mark.parametrize("launch", ["direct", "bound", "recorded"])
def test_an_argument_that_a_kernel_stores_stays_alive(dev, mod, given, kernel, launch):
    value = np.array(DATA, np.float32) if given == "host data" and kernel == "set" else data(dev)
    if kernel == "set_nested" and given == "host data":
        value = dev.array({"n": 4, "data": DATA}, mod.type("Row"))
    elif kernel != "set":
        value = {"n": 4, "data": value}
    step = mod.kernel(kernel)[1, 1]
    if launch == "direct":
        step(value)
    elif launch == "bound":
        step.bind(value)()
    else:
        with dev.record() as graph:
            step(value)
        graph.launch()
        del graph
    del value
    assert seen(dev, mod.kernel("get"), ..., 0) == DATA
    before = churn(dev)
    mod["table"] = None
    assert churn(dev) == before - 1


@pytest.mark.parametrize("length", [4, 128])
def test_a_pointer_just_past_the_end_keeps_its_own_array_and_not_the_next(dev, mod, length):
    before = churn(dev)
    arrays = [dev.array(np.arange(length) + 1000 * i, "float") for i in range(8)]
    for array in arrays:
        mod["A"] = array
    mod["A"] = None
    mod.kernel("set_end")[1, 1](arrays[3], length)
    del arrays, array
    assert churn(dev) == before + 1
    assert seen(dev, mod.kernel("get"), ..., -length) == [3000, 3001, 3002, 3003]


def test_pointers_that_a_kernel_copies_to_another_buffer_outlive_the_first(dev, mod):
    rows = dev.array([(4, dev.array([value] * 4, "float")) for value in (1, 2, 3)], mod.type("Row"))
    out = dev.zeros(3, mod.type("Row"))
    mod.kernel("reverse")[1, 3](rows, out, 3)
    del rows
    churn(dev)
    assert [row["data"][0] for row in out.read(deep=True)] == [3, 2, 1]


def test_a_globals_target_that_a_kernel_copied_outlives_its_rebinding(dev, mod):
    box = dev.zeros((), mod.type("Box"))
    mod["A"] = DATA
    mod.kernel("keep")[1, 1](box)
    mod["A"] = [5, 6, 7, 8]
    assert seen(dev, mod.kernel("unbox"), box, ...) == DATA


def test_a_swapped_pointer_outlives_the_struct_that_it_came_from(dev, mod):
    kept = dev.array({"p": [0] * 4}, mod.type("Box"))
    mod.kernel("swap")[1, 1](kept, dev.array({"p": DATA}, mod.type("Box")))
    assert seen(dev, mod.kernel("unbox"), kept, ...) == DATA


def test_cycles_of_separate_uploads_are_freed(dev, mod):
    before = churn(dev)
    for _ in range(100):
        first = dev.zeros((), mod.type("Link"))
        first.write({"other": dev.array({"other": first}, mod.type("Link"))})
    del first
    assert churn(dev) == before


@pytest.mark.parametrize(
    "derive",
    [lambda rows: rows, lambda rows: rows.copy(), lambda rows: rows[[0, 1]], lambda rows: list(rows)],
    ids=["itself", "a copy", "a selection", "its elements"],
)
def test_structs_that_were_read_can_be_uploaded_after_their_buffer_is_gone(dev, mod, derive):
    saved = derive(dev.array([(4, DATA), (4, data(dev))], mod.type("Row")).read())
    churn(dev)
    fillers = [dev.array(np.full(4, 99, np.float32)) for _ in range(16)]
    rows = dev.array(saved, mod.type("Row"))
    del saved, fillers
    assert [row["data"].tolist() for row in rows.read(deep=True)] == [DATA, DATA]


def test_structs_that_were_read_into_an_array_can_be_uploaded_after_their_buffer_is_gone(dev, mod):
    before, saved = churn(dev), np.zeros(2, mod.type("Row").dtype)
    for _ in range(3):
        for i in range(2):
            dev.array([(4, DATA)], mod.type("Row")).read(out=saved[i : i + 1])
    assert churn(dev) == before + 4
    rows = dev.array(saved, mod.type("Row"))
    assert [row["data"].tolist() for row in rows.read(deep=True)] == [DATA, DATA]


@pytest.mark.parametrize("kind", ["float*", "float*[1]"])
def test_pointers_that_were_read_keep_their_targets_only_as_long_as_the_result(dev, kind):
    before = churn(dev)
    saved = dev.array([data(dev)], "float*").view(kind).read()
    churn(dev)
    assert dev.array(saved.ravel(), "float*").read(deep=True)[0].tolist() == DATA
    del saved
    assert churn(dev) == before


def test_a_global_that_was_read_with_a_dtype_can_be_written_back_after_it_was_rebound(dev, mod):
    mod["pair"] = {"n": 4, "data": DATA}
    saved = mod.symbol("pair").read(dtype=mod.type("Row"))
    mod["pair.data"] = None
    churn(dev)
    mod["pair"] = saved
    assert mod["pair.data"].read().tolist() == DATA


def test_a_functions_static_keeps_its_target_alive(dev, mod):
    mod.kernel("remember")[1, 1](data(dev), None)
    assert seen(dev, mod.kernel("remember"), None, ...) == DATA
    before = churn(dev)
    mod.kernel("remember")[1, 1](data(dev), None)
    assert churn(dev) == before


def test_a_pointer_in_a_union_keeps_its_target_alive(dev, mod):
    either = dev.zeros((), mod.type("Either"))
    mod.kernel("put_either")[1, 1](either, data(dev))
    assert seen(dev, mod.kernel("unbox"), either.view(mod.type("Box")), ...) == DATA


def test_the_pointers_of_huge_structs_keep_their_targets_alive(dev):
    mod = dev.compile("struct Huge { float* a; char bytes[3 << 20]; float* b; }; __device__ Huge* huge;")
    huge = dev.zeros(2, mod.type("Huge"))
    huge["a"], huge["b"] = [[1], [2]], [dev.array([value], "float") for value in (3, 4)]
    churn(dev)
    assert [row[0] for field in "ab" for row in huge[field].read(deep=True)] == [1, 2, 3, 4]


def test_a_number_that_looks_like_a_pointer_keeps_nothing_alive(dev, mod):
    target = mod["A"] = data(dev)
    tagged = dev.array({"tag": target.address, "p": None}, mod.type("Tagged"))
    before = churn(dev)
    mod["A"] = target = None
    assert churn(dev) == before - 1
    del tagged


def test_bytes_that_were_viewed_as_structs_with_pointers_keep_their_targets_alive(dev, mod):
    raw = dev.zeros(16, "uint8_t")
    mod.kernel("put")[1, 1](raw.view(mod.type("Box"))[1], data(dev))
    churn(dev)
    assert seen(dev, mod.kernel("unbox"), raw.view(mod.type("Box"))[1], ...) == DATA


@pytest.mark.parametrize("element", ["uint8_t", "uint64_t", "float"])
@pytest.mark.parametrize("way", ["an argument", "a global"])
def test_memory_behind_a_void_pointer_keeps_its_targets_alive(dev, mod, element, way):
    raw = dev.zeros(16, element)
    if way == "an argument":
        mod.kernel("put_untyped")[1, 1](raw, data(dev))
    else:
        mod["untyped"] = raw
        mod.kernel("put_behind_global")[1, 1](data(dev))
    churn(dev)
    mod.kernel("get_untyped")[1, 1](raw)
    assert seen(dev, mod.kernel("get"), ..., 0) == DATA


def test_an_arena_that_a_kernel_cast_to_structs_keeps_their_targets_alive(dev, mod):
    mod.kernel("put_in_arena")[1, 1](dev.zeros(16, "uint8_t"), data(dev))
    churn(dev)
    assert seen(dev, mod.kernel("unbox"), mod["boxes"][1], ...) == DATA


ARENA_SOURCE = """
struct Box { float* p; };
struct Pool { Box* head; unsigned char storage[64]; };
struct List { Box* head; void* storage; };
__device__ Pool* pool;
__device__ List* list;
__global__ void put_in_pool(float* p) { pool->head = (Box*)(pool->storage + 8); pool->head->p = p; }
__global__ void put_in_list(float* p) { list->head = (Box*)list->storage; list->head->p = p; }
__global__ void get_from_pool(float* out) { out[threadIdx.x] = pool->head->p[threadIdx.x]; }
__global__ void get_from_list(float* out) { out[threadIdx.x] = list->head->p[threadIdx.x]; }
"""


@pytest.mark.parametrize("name", ["pool", "list"])
def test_an_arena_beside_typed_pointers_keeps_its_targets_alive(dev, name):
    mod = dev.compile(ARENA_SOURCE)
    mod[name] = [{"head": None, "storage": np.zeros(64, np.uint8)}]
    mod.kernel(f"put_in_{name}")[1, 1](data(dev))
    assert seen(dev, mod.kernel(f"get_from_{name}"), ...) == DATA


def test_a_pointer_that_was_stored_through_one_wrapper_counts_while_another_lives(dev, mod):
    memory = dev.zeros(16, "uint8_t")
    for kept in (memory, dev.wrap_address(memory.address, 16, "uint8_t")):
        mod.kernel("put_untyped")[1, 1](dev.wrap_address(memory.address, 16, "uint8_t"), data(dev))
        churn(dev)
        mod.kernel("get_untyped")[1, 1](kept)
        assert seen(dev, mod.kernel("get"), ..., 0) == DATA
        mod["table"] = None


def test_a_foreign_array_that_is_wrapped_twice_keeps_what_was_stored_through_either(host):
    mod, array = host.compile(SOURCE), np.zeros(16, np.uint8)
    kept = host.wrap(array)
    mod.kernel("put_untyped")[1, 1](host.wrap(array), data(host))
    churn(host)
    mod.kernel("get_untyped")[1, 1](kept)
    assert seen(host, mod.kernel("get"), ..., 0) == DATA


def test_a_window_that_slides_over_a_foreign_array_keeps_only_its_latest_wrapper(host):
    mod, array = host.compile(SOURCE), np.zeros(100, np.float32)
    windows = [array[start:] for start in range(100)]
    alive = [weakref.ref(window) for window in windows]
    while windows:
        mod["A"] = host.wrap(windows.pop(0))
    churn(host)
    assert [window() is not None for window in alive] == [False] * 99 + [True]


def test_an_empty_array_at_address_zero_may_be_viewed_as_pointers(dev, mod):
    empty = dev.wrap_address(0, 0, "uint8_t", owner=DATA).view(mod.type("Box"))
    before = churn(dev)
    mod["A"] = DATA
    assert (churn(dev), empty.size) == (before + 1, 0)


def test_a_bare_address_may_be_unmapped_while_a_global_still_points_to_it(host):
    mod, memory = host.compile(SOURCE), mmap.mmap(-1, 1 << 20)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    before = churn(host)
    mod["boxes"] = host.wrap_address(address, 4, mod.type("Box"))
    memory.close()
    assert churn(host) == before


def test_a_pointer_into_a_global_keeps_its_module_loaded(dev, mod):
    box = dev.zeros((), mod.type("Box"))
    for value in (5, 7):
        other = dev.compile("""
            struct Box { float* p; };
            __device__ float own[4];
            __global__ void lend(Box* box) { box->p = own; }""")
        other["own"] = [value] * 4
        if value == 5:
            other.kernel("lend")[1, 1](box)
            del other
            churn(dev)
    assert seen(dev, mod.kernel("unbox"), box, ...) == [5] * 4


def test_a_kernel_with_no_types_is_taken_to_store_its_arguments(gpu):
    image = cubind.compile(SOURCE, targets=[f"sm_{gpu.architecture}"]).image(f"sm_{gpu.architecture}")
    bare = gpu.load(image)
    bare.kernel("set")[1, 1](data(gpu))
    assert seen(gpu, bare.kernel("get"), ..., np.int32(0)) == DATA
    bare.kernel("remember")[1, 1](data(gpu), None)
    assert seen(gpu, bare.kernel("remember"), None, ...) == DATA


def test_a_texture_that_a_kernel_stores_stays_alive(gpu):
    mod = gpu.compile("""
        __device__ cudaTextureObject_t kept;
        __global__ void set(cudaTextureObject_t texture) { kept = texture; }
        __global__ void get(float* out) { out[threadIdx.x] = tex1Dfetch<float>(kept, threadIdx.x); }""")
    before = churn(gpu)
    mod.kernel("set")[1, 1](gpu.texture(data(gpu), fetch=True))
    assert seen(gpu, mod.kernel("get"), ...) == DATA
    assert isinstance(mod["kept"], cubind.Texture)
    mod["kept"] = None
    assert churn(gpu) == before


def test_a_pointer_that_a_kernel_stores_reads_as_the_whole_array_beside_a_shorter_view(dev, mod):
    whole = data(dev)
    mod["A"] = whole[:2]
    mod.kernel("set")[1, 1](whole)
    assert (mod["A"].shape, mod["table"].shape) == ((2,), (4,))


def test_foreign_arrays_that_are_rebound_beside_a_large_one_do_not_pile_up(dev, mod):
    if dev.architecture:
        new_array = pytest.importorskip("cupy").zeros
        address_of = lambda array: array.data.ptr  # noqa: E731
    else:
        new_array, address_of = np.zeros, lambda array: array.ctypes.data

    class Owner:
        def __init__(self):
            self.array = new_array(2**20, np.float32)

    mod["A"] = dev.empty(2**28, "float")
    alive, most = weakref.WeakSet(), 0
    for _ in range(600):
        alive.add(owner := Owner())
        mod["B"] = dev.wrap_address(address_of(owner.array), 2**20, "float", owner=owner)
        del owner
        assert mod["B"][0].read() == 0
        most = max(most, len(alive))
    assert most <= 16


def test_replaying_a_chain_of_copies_takes_memory_in_proportion_to_its_length(dev, python):
    script = """
        import os, pathlib, cubind
        def resident():
            return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        dev = cubind.device()
        chain = [dev.array([dev.array([i], "float")], "float*") for i in range(3000)]
        with dev.record() as graph:
            for i in range(2999):
                chain[i + 1].write(chain[i])
        before = resident()
        graph.repeat(2)
        assert chain[-1].read(deep=True)[0][0] == 0
        print(resident() - before)
    """
    result = python(script, CUBIND_DEVICE=dev.id)
    assert result.stderr == ""
    # If each copy remembered all those before it, 4.5 million entries would take far more.
    assert int(result.stdout) < 64 << 20
