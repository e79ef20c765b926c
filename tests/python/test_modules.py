"""Modules from source and from prebuilt images, and the devices that they load on."""

import pickle

import numpy as np
import pytest

import cubind

NAMES = """
namespace sim { __constant__ float dt; __global__ void step(float* out) { *out = dt; } }
template <class T> __global__ void scale(T* x, T by) { *x *= by; }
__global__ void put(int* out) { *out = 1; }
__global__ void put(float* out, int n) { *out = n; }
extern "C" __global__ void plain(int* out) { *out = 2; }
"""
PREBUILT = """
struct Pair { int first, second; };
__constant__ float gain;
__constant__ float table[4];
__device__ float* A;
__global__ void run(float* out, float x, Pair p) { *out = gain * x + table[3] + p.second + *A; }
"""


def test_kernels_are_found_by_their_cpp_names(dev):
    mod = dev.compile(NAMES, names=["scale<float>"])
    assert set(mod.kernels) == {"sim::step", "scale<float>", "put(int*)", "put(float*, int)", "plain"}
    out = dev.zeros((), "float")
    mod["sim::dt"] = 3
    mod.kernel("sim::step")[1, 1](out)
    mod.kernel("scale<float>")[1, 1](out, by=2)
    assert out.read() == 6
    mod.kernel("put(float *,int)")[1, 1](out, 9)
    assert out.read() == 9
    with pytest.raises(KeyError, match=r"put\(int\*\)"):
        mod.kernel("put")
    with pytest.raises(KeyError, match="plain"):
        mod.kernel("plian")


def test_a_file_compiles_with_options_defines_folders_and_headers(dev, tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "far.h").write_text("#define FAR 1")
    (tmp_path / "near.h").write_text("#define NEAR 20")
    path = tmp_path / "main.cu"
    path.write_text(
        '#include <far.h>\n#include "near.h"\n#include "memory.cuh"\n'
        "__device__ int sum = FAR + NEAR + MEMORY + DEFINED + OPTION;"
    )
    mod = dev.compile(
        path,
        options=["-DOPTION=50000"],
        defines={"DEFINED": 4000},
        include_dirs=[tmp_path / "include"],
        headers={"memory.cuh": "#define MEMORY 300"},
    )
    assert mod["sum"] == 54321


def test_a_compile_error_holds_the_log(dev, tmp_path):
    path = tmp_path / "broken.cu"
    path.write_text("\n__global__ void k() { undeclared = 1; }")
    with pytest.raises(cubind.CompileError, match=r"broken\.cu\(2\).*undeclared"):
        dev.compile(path)
    with pytest.raises(OSError, match=r"absent\.cu"):
        dev.compile(tmp_path / "absent.cu")
    with pytest.raises(TypeError, match="list of str"):
        dev.compile("", options="-DX")


def test_a_program_loads_on_each_device(dev):
    program = cubind.compile(NAMES, targets=[f"sm_{dev.architecture or 90}", "host"])
    out = dev.zeros((), "int")
    dev.load(program).kernel("plain")[1, 1](out)
    assert out.read() == 2


@pytest.mark.parametrize("kind", ["cubin", "ptx", "fatbin"])
def test_an_image_from_nvcc_loads_with_and_without_its_source(dev, nvcc, kind):
    path = nvcc(PREBUILT, f"image.{kind}", f"-{kind}", f"-arch=sm_{dev.architecture or 75}")
    modules = [dev.load(path, source=PREBUILT), dev.load(path.read_bytes(), source=PREBUILT)]
    if dev.id != "host":
        modules += [dev.load(str(path)), dev.load(path.read_bytes())]
    for mod in modules:
        mod.update(
            {"gain": np.float32(2), "table": np.full(4, 10, np.float32), "A": dev.array([1000], "float")}
        )
        out = dev.zeros((), "float")
        mod.kernel("run")[1, 1](out, np.float32(3), np.array((0, 100), [("first", "i4"), ("second", "i4")]))
        assert out.read() == 1116
        assert (mod.kernels, set(mod.globals)) == (("run",), {"gain", "table", "A"})


def test_a_source_that_differs_from_the_image_is_refused(dev):
    target = f"sm_{dev.architecture or 75}"
    image = cubind.compile(PREBUILT, targets=[target]).image(target)
    with pytest.raises(cubind.ImageError, match="table"):
        dev.load(image, source=PREBUILT.replace("table[4]", "table[5]"))
    with pytest.raises(cubind.ImageError):
        dev.load(image[: len(image) // 2], source=PREBUILT)


def test_without_types_nothing_is_guessed(gpu):
    target = f"sm_{gpu.architecture}"
    mod = gpu.load(cubind.compile(PREBUILT, targets=[target]).image(target))
    out, pair = gpu.zeros((), "float"), np.zeros((), [("a", "i4"), ("b", "i4")])
    run = mod.kernel("run")[1, 1]
    for misuse, message in [
        (lambda: mod.update({"gain": 1.0}), "no stated width"),
        (lambda: mod.update({"gain": np.float64(1)}), "4 bytes of unknown type.*8 bytes"),
        (lambda: mod.update({"table": [1.0] * 4}), "no stated width"),
        (lambda: mod.update({"table[0]": np.float32(1)}), "no known type"),
        (lambda: mod.update({"A": np.zeros(2, np.float32)}), "Give a buffer"),
        (lambda: mod["gain"], "unknown type"),
        (lambda: run(out, 1.0, pair), "argument 2.*no stated width"),
        (lambda: run(out, np.float32(1)), "missing argument 3"),
        (lambda: run(out, np.float32(1), p=pair), "names are unknown"),
    ]:
        with pytest.raises(cubind.Error, match=message):
            misuse()
    mod["table"] = np.arange(4, dtype=np.float32)
    assert mod.symbol("table").read(dtype="float").tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("name", "error"), [("cuda:999", cubind.UnavailableError), ("gpu", ValueError), ("cuda:", ValueError)]
)
def test_a_device_that_is_not_there_is_an_error(name, error):
    with pytest.raises(error, match=name):
        cubind.device(name)


def test_with_no_gpu_the_default_warns_once_and_cuda_does_not_fall_back(python):
    script = """
        import warnings, cubind
        warnings.simplefilter("always")
        print(cubind.device().id, cubind.device().id)
        """
    fallback = python(script, CUDA_VISIBLE_DEVICES="", CUBIND_DEVICE=None)
    assert (fallback.stdout, fallback.stderr.count("no NVIDIA driver or GPU")) == ("host host\n", 1)
    assert python(script, CUBIND_DEVICE="host").stderr == ""
    assert "UnavailableError" in python(script, CUDA_VISIBLE_DEVICES="", CUBIND_DEVICE="cuda").stderr


def test_exit_with_live_objects_is_silent(dev, python):
    result = python(
        f"""
        import cubind
        dev = cubind.device()
        mod = dev.compile({PREBUILT!r})
        mod["A"] = dev.persistent("kept", lambda: dev.zeros(1, "float"))
        cycle = [mod, dev.stream(), dev.event(), dev.pinned(1, "int"), dev.jagged([[1]]), mod.symbol("gain")]
        cycle += [cycle, mod.kernel("run")[1, 1].bind(mod["A"], 1, (1, 2))]
        cycle[-1].repeat(1000)
        """,
        CUBIND_DEVICE=dev.id,
    )
    assert (result.returncode, result.stderr) == (0, "")


def test_a_saved_program_loads_with_its_types_and_no_compiler(dev, python, tmp_path):
    path = tmp_path / "program.cubind"
    targets = ("sm_75", f"sm_{dev.architecture or 90}", "host")
    cubind.compile(PREBUILT, targets=sorted(set(targets))).save(path)
    assert set(cubind.Program.load(path).targets) == set(targets)
    result = python(
        f"""
        import cubind
        dev = cubind.device()
        mod = dev.load({str(path)!r})
        mod.update({{"gain": 2, "A": [1000]}})
        out = dev.zeros((), "float")
        mod.kernel("run")[1, 1](out, 3, p={{"first": 0, "second": 100}})
        print(out.read())
        dev.compile("")
        """,
        CUBIND_DEVICE=dev.id,
        CUBIND_NVRTC_DIR=str(tmp_path),
        PATH=str(tmp_path),
    )
    assert result.stdout == "1106.0\n"
    assert "UnavailableError" in result.stderr


def test_a_program_pickles_and_a_damaged_one_is_refused(host, tmp_path):
    program = pickle.loads(pickle.dumps(cubind.compile(PREBUILT, targets=["host"])))
    assert host.load(program).type("Pair").size == 8
    program.save(tmp_path / "program")
    with pytest.raises(cubind.ImageError):
        host.load((tmp_path / "program").read_bytes()[:-1])
    with pytest.raises(OSError, match="absent"):
        program.save(tmp_path / "absent" / "program")
