"""Sizes and depths work up to the limits in docs/reference/limits.md, and are refused past them."""

import numpy as np
import pytest

import cubind

SOURCE = """
struct Node { int value; Node* next; };
struct Box { int content; };
__device__ Node* head;
__device__ int grid[1][1];
__device__ Box box;
__device__ float* A;
__global__ void sum_list(long long* out) { for (Node* at = head; at; at = at->next) *out += at->value; }
__global__ void add_ends(unsigned char* data, size_t n) { data[n - 1] += data[0]; }
__global__ void scale(float* x, const float* by, int n) { if (threadIdx.x < n) x[threadIdx.x] *= *by; }
"""
ABOVE_4_GIB = 2**32 + 64
AWKWARD = "a b;$(>made)`>made`'*"


@pytest.fixture
def mod(dev):
    with dev.compile(SOURCE) as module:
        yield module


def nested_structs(depth, members="inner"):
    """The source of a global that is `depth` structs deep."""
    levels = [f"struct S{level} {{ S{level - 1} {members}; }};" for level in range(1, depth + 1)]
    return "\n".join(["typedef char S0;", *levels, f"__device__ S{depth} deep;"])


def test_a_list_of_a_million_nodes_needs_no_recursion(dev, mod):
    node = None
    for value in range(1_000_000):
        node = (value, node)
    mod["head"] = node
    out = dev.zeros(1, np.int64)
    mod.kernel("sum_list")[1, 1](out)
    assert out.read().tolist() == [499_999_500_000]
    assert mod.symbol("head").read(deep=True)["next"]["next"]["value"] == 999_997


def test_a_list_that_contains_itself_is_refused(dev, mod):
    loop = []
    loop.append(loop)
    for name in ("grid", "box", "A", "head"):
        with pytest.raises(cubind.Error):
            mod[name] = loop
    for kind in ("int", "int**", None):
        with pytest.raises(cubind.Error):
            dev.array(loop, kind)


def test_a_dict_that_contains_itself_is_refused_where_no_pointer_takes_it(dev, mod):
    loop = {}
    loop["content"] = loop
    with pytest.raises(cubind.TypeMismatchError, match=r"box\.content"):
        mod["box"] = loop
    with pytest.raises(cubind.Error):
        dev.array(loop)


def test_both_ends_of_a_buffer_above_4_gib_can_be_reached(dev, mod):
    with dev.empty(ABOVE_4_GIB, np.uint8) as data:
        assert (data.nbytes, len(data)) == (ABOVE_4_GIB, ABOVE_4_GIB)
        # A truncated offset would land in the first 64 bytes.
        data[:64] = 3
        data[-64:] = np.arange(64)
        data[-8:-4] = 9
        mod.kernel("add_ends")[1, 1](data, ABOVE_4_GIB)
        assert data[-9:].read().tolist() == [55, 9, 9, 9, 9, 60, 61, 62, 66]
        assert data[:64].read().tolist() == [3] * 64
        assert data[5 :: 2**32].read().tolist() == [3, 5]
        mod["A"] = data.view("float")[-2:]
        assert (mod["A"].address, mod["A"].shape) == (data.address + ABOVE_4_GIB - 8, (2,))


def test_a_transfer_above_4_gib_arrives_whole(gpu):
    source = np.zeros(ABOVE_4_GIB, np.uint8)
    source[:64], source[-64:] = 1, 2
    with gpu.array(source) as first, first.copy() as second:
        first.fill(7)
        assert first[-64:].read().tolist() == [7] * 64
        result = second.read()
    assert (result[:64].tolist(), result[-64:].tolist()) == ([1] * 64, [2] * 64)
    assert np.count_nonzero(result) == 128


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (2**40, 0)])
def test_a_buffer_may_have_length_0(dev, mod, shape):
    data = dev.array(np.empty(shape, np.float64), "float")
    data.write(np.empty(shape, np.int8))
    data.write(dev.zeros(shape, "float"))
    data.fill(1)
    assert (data.nbytes, data.read().shape, data.read(dtype=np.float64).shape) == (0, shape, shape)
    assert data.T.copy().shape == shape[::-1]
    mod.kernel("scale")[1, 1](data, [], 0)
    mod["A"] = data
    assert mod["A"].size == 0


def test_structs_nest_128_deep(dev):
    mod = dev.compile(nested_structs(128))
    value = 5
    for _ in range(128):
        value = {"inner": value}
    mod["deep"] = value
    assert mod["deep" + ".inner" * 128] == 5
    assert dev.array([value], mod.type("S128")).read().tobytes() == b"\x05"


def test_a_chain_of_the_deepest_structs_fits_a_small_stack(python):
    source = nested_structs(127).replace("typedef char S0;", "typedef struct S127* S0;")
    result = python(f"""
        import threading, cubind
        mod = cubind.device("host").compile({source!r})
        value = None
        for _ in range(127 * 40):
            value = {{"inner": value}}
        threading.stack_size(2**20)
        threading.Thread(target=mod.update, args=[{{"deep": value}}]).start()
    """)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        (nested_structs(129), "128 deep"),
        (nested_structs(300), "128 deep"),
        (f"__device__ int{'*' * 129} pointer;", "128 deep"),
        (nested_structs(20, "left, right"), "1048576 members"),
    ],
    ids=["structs", "many-structs", "pointers", "members"],
)
def test_a_source_with_a_type_past_a_limit_is_refused(source, limit):
    with pytest.raises(cubind.UnsupportedError, match=limit):
        cubind.compile(source, targets=["compute_90"])


@pytest.mark.parametrize("layer", ["*", "[1]"])
def test_a_named_type_has_128_layers(mod, layer):
    assert mod.type("int" + layer * 128).name == "int" + layer * 128
    with pytest.raises(cubind.ArgumentError, match="128 deep"):
        mod.type("int" + layer * 129)
    with pytest.raises(cubind.ArgumentError, match="4096 bytes"):
        mod.type("int" + layer * 100_000)


@pytest.mark.parametrize(
    ("names", "depth", "limit"), [("a", 129, "128 deep"), ("a", 2000, "too deeply"), ("ab", 20, "members")]
)
def test_a_dtype_past_a_limit_is_refused(host, names, depth, limit):
    dtype = np.dtype(np.uint8)
    for _ in range(depth):
        dtype = np.dtype([(name, dtype) for name in names])
    with pytest.raises(cubind.ArgumentError, match=limit):
        host.zeros(1, dtype)


def test_a_kernel_whose_name_is_too_long_to_demangle_is_found_through_names(host):
    name = "k" * 1100
    mod = host.compile(f"__global__ void {name}(int* out) {{ *out = 7; }}", names=[name])
    out = host.zeros(1, np.int32)
    mod.kernel(name)[1, 1](out)
    assert out.read().tolist() == [7]


def test_a_file_past_its_limit_is_refused(host, tmp_path):
    path = tmp_path / "sparse"
    with path.open("wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(cubind.FileError, match="64 MiB"):
        host.compile(path)
    with pytest.raises(cubind.FileError, match="2048 MiB"):
        host.load(path)


def test_source_text_past_its_limit_is_refused(host):
    with pytest.raises(cubind.ArgumentError, match="64 MiB"):
        host.compile(" " * (2**26 + 1))


def test_settings_reach_the_compilers_without_a_shell(dev, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / AWKWARD
    folder.mkdir()
    (folder / "size.h").write_text("constexpr int size = sizeof TEXT;")
    (folder / "main.cu").write_text("#include <size.h>\n__global__ void get(int* out) { *out = size; }")
    monkeypatch.setenv("TMPDIR", str(folder))
    mod = dev.compile(folder / "main.cu", include_dirs=[folder], options=[f'-DTEXT="{AWKWARD}"'])
    out = dev.zeros(1, np.int32)
    mod.kernel("get")[1, 1](out)
    assert out.read().tolist() == [len(AWKWARD) + 1]
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.usefixtures("nvcc")
def test_nothing_reaches_the_shell_that_nvcc_uses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / AWKWARD
    folder.mkdir()
    source = folder / f"{AWKWARD}.cu"
    source.write_text(f"static_assert(sizeof TEXT == {len(AWKWARD) + 1});")
    settings = {"compiler": "nvcc", "targets": ["compute_90"], "include_dirs": [folder]}
    cubind.compile(source, options=[f'-DTEXT="{AWKWARD}"'], **settings)
    with pytest.raises(cubind.ArgumentError, match="shell"):
        cubind.compile(source, options=["-Xcompiler", "-O1$(>made)"], **settings)
    assert list(tmp_path.iterdir()) == [folder]
