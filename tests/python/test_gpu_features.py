"""Textures, managed variables, and cooperative and cluster launches."""

import gc

import numpy as np
import pytest

import cubind

TEXTURES = """
struct Layer { float gain; cudaTextureObject_t image; };
__device__ cudaTextureObject_t bound;
__global__ void one(float* out, cudaTextureObject_t t, float x) { *out = tex1D<float>(t, x); }
__global__ void two(float* out, cudaTextureObject_t t, float x, float y) { *out = tex2D<float>(t, x, y); }
__global__ void three(int* out, cudaTextureObject_t t) { *out = tex3D<int>(t, 3, 1, 1); }
__global__ void colour(float4* out, cudaTextureObject_t t) { *out = tex2D<float4>(t, 1, 0); }
__global__ void fetch(float* out, cudaTextureObject_t t, int i) { *out = tex1Dfetch<float>(t, i); }
__global__ void held(float* out, Layer a, const Layer* b) {
  *out = tex1D<float>(bound, 0) + a.gain * tex1D<float>(a.image, 0) + b->gain * tex1D<float>(b->image, 0);
}
__global__ void anything(const void* p) {}
"""
GROUPS = """
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void reverse(int* data, int* scratch) {
  cg::grid_group grid = cg::this_grid();
  scratch[grid.thread_rank()] = data[grid.thread_rank()];
  grid.sync();
  data[grid.thread_rank()] = scratch[grid.size() - 1 - grid.thread_rank()];
}
__global__ void ranks(int* out) { out[blockIdx.x] += cg::this_cluster().block_rank(); }
__global__ void __cluster_dims__(2) fixed(int* out) { out[blockIdx.x] = cg::this_cluster().block_rank(); }
"""
PLAIN = """
__managed__ int total;
__managed__ float* data;
__global__ void add() {
  __shared__ float tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  atomicAdd(&total, int(tile[blockDim.x - 1 - threadIdx.x]));
}
"""


def sample(gpu, kernel, *arguments, kind="float"):
    out = gpu.zeros((), kind)
    gpu.compile(TEXTURES).kernel(kernel)[1, 1](out, *arguments)
    return out.read()


@pytest.mark.parametrize(
    ("options", "x", "expected"),
    [
        ({}, 1.9, 20),
        ({"interpolate": True}, 1.0, 15),
        ({}, 9.0, 40),
        ({"edge": "border"}, 9.0, 0),
        ({"edge": "wrap", "normalized_coordinates": True}, 1.1, 10),
        ({"edge": "mirror", "normalized_coordinates": True}, 1.1, 40),
    ],
)
def test_a_texture_of_one_axis_is_sampled_as_its_options_say(gpu, options, x, expected):
    assert sample(gpu, "one", gpu.texture([10, 20, 30, 40], "float", **options), x) == expected


def test_textures_of_two_and_three_axes_and_of_vectors_are_sampled(gpu):
    assert sample(gpu, "two", gpu.texture(np.arange(6).reshape(2, 3), "float"), 2, 1) == 5
    assert sample(gpu, "three", gpu.texture(np.arange(24, dtype=np.int32).reshape(2, 3, 4)), kind="int") == 19
    pixels = np.array([[[0] * 4, [255, 0, 0, 255]]], np.uint8)
    for data in (pixels, gpu.array(pixels)):
        image = gpu.texture(data, "uchar4", normalized_values=True)
        assert sample(gpu, "colour", image, kind="float4").tolist() == [1, 0, 0, 1]


def test_a_texture_of_enums_holds_their_numbers(gpu):
    soil = gpu.compile("enum Soil : int { Sand = 4, Clay = 9 };", types=["Soil"]).type("Soil")
    volume = gpu.array(np.full((2, 2, 4), 9), soil)
    assert sample(gpu, "three", gpu.texture(volume), kind="int") == 9


def test_a_fetched_texture_reads_its_buffer_in_place(gpu):
    with gpu.zeros(4, "float") as data:
        texture = gpu.texture(data, fetch=True)
        data.write([1, 2, 3, 4])
    assert sample(gpu, "fetch", texture, 2) == 3


def test_symbols_structs_and_bound_launches_own_their_textures(gpu):
    mod = gpu.compile(TEXTURES)
    mod["bound"] = gpu.texture([9], "float")
    mod["bound"] = gpu.texture([1], "float")
    layer = gpu.array({"gain": 100, "image": gpu.texture([3], "float")}, mod.type("Layer"))
    out = gpu.zeros((), "float")
    held = mod.kernel("held")[1, 1].bind(out, (10, gpu.texture([2], "float")), layer)
    gc.collect()
    gpu.statistics()
    others = [gpu.texture([0], "float") for _ in range(4)]
    held()
    assert (out.read(), len(others)) == (321, 4)
    assert sample(gpu, "one", mod["bound"], 0) == 1
    assert sample(gpu, "one", layer.read(deep=True)["image"], 0) == 3


def test_a_texture_is_no_integer_and_no_buffer(gpu):
    for value, message in [
        (1, "one integer"),
        (np.uint64(1), "Give it a texture"),
        (gpu.zeros(1, "float"), "got a buffer"),
    ]:
        with pytest.raises(TypeError, match=f"'t' is cudaTextureObject_t.*{message}"):
            sample(gpu, "one", value, 0)
    with pytest.raises(TypeError, match="got a texture"):
        gpu.compile(TEXTURES).kernel("anything")[1, 1](gpu.texture([1], "float"))


@pytest.mark.parametrize(
    ("shape", "kind", "options", "message"),
    [
        (4, "double", {}, "cannot hold double"),
        (4, "float3", {}, "cannot hold float3"),
        ((1, 1, 1, 1), "float", {}, "1 to 3 axes"),
        (4, "int", {"interpolate": True}, "interpolates only"),
        (4, "float", {"edge": "wrap"}, "normalized coordinates"),
        (4, "float", {"normalized_values": True}, "16-bit integers"),
        ((2, 2), "float", {"fetch": True}, "one axis"),
        (4, "float", {"edge": "repeat"}, "one of clamp"),
    ],
)
def test_a_texture_that_would_not_do_what_was_asked_is_refused(dev, shape, kind, options, message):
    with pytest.raises(cubind.Error, match=message):
        dev.texture(dev.zeros(shape, kind), **options)


def test_a_texture_over_the_gpus_limit_names_it(gpu):
    with pytest.raises(ValueError, match=r"width of 1000000 is over the GPU's limit of \d+"):
        gpu.texture(gpu.zeros((2, 1_000_000), "float"))


def test_a_cooperative_launch_may_synchronise_its_grid(gpu):
    kernel = gpu.compile(GROUPS).kernel("reverse") if gpu.architecture >= 90 else pytest.skip("needs sm_90")
    blocks = kernel.occupancy(128) * gpu.multiprocessors
    expected = np.arange(blocks * 128, dtype=np.int32)
    data, scratch = gpu.array(expected), gpu.empty(len(expected), "int")
    launcher = kernel[blocks, 128].cooperative()
    launcher(data, scratch)
    launcher.bind(data, scratch).repeat(200)
    assert np.array_equal(data.read(), expected[::-1])
    with pytest.raises(ValueError, match=f"over the limit of {blocks}"):
        kernel[blocks + 1, 128].cooperative()(data, scratch)


def test_blocks_are_launched_in_clusters(gpu):
    mod = gpu.compile(GROUPS) if gpu.architecture >= 90 else pytest.skip("needs sm_90")
    ranks, fixed = mod.kernel("ranks"), mod.kernel("fixed")
    out = gpu.zeros(16, "int")
    ranks[16, 1].clustered(4)(out)
    ranks[16, 1].clustered(4).bind(out).repeat(200)
    assert out.read().tolist() == [0, 201, 402, 603] * 4
    out.fill(0)
    ranks[16, 1].clustered(16)(out)
    assert out.read().tolist() == list(range(16))
    fixed.over(15, block=1)(out)
    assert out.read().tolist() == [0, 1] * 8
    for launcher, message in [
        (ranks[6, 1].clustered(4), "no multiple of the cluster's 4"),
        (ranks[64, 1].clustered(64), "cluster of 64 blocks is over its limit"),
        (fixed[3, 1], "no multiple of the cluster's 2"),
        (fixed[4, 1].clustered(4), "fixes it at 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            launcher(out)


def test_the_host_device_refuses_each_gpu_only_feature_by_name(host):
    launcher = host.compile(PLAIN).kernel("add")[1, 1]
    for misuse, name in [
        (launcher.cooperative(), "cooperative"),
        (launcher.clustered(1), "clusters"),
        (lambda: host.texture([1], "float"), "textures"),
    ]:
        with pytest.raises(cubind.UnsupportedError, match=name):
            misuse()


def test_a_managed_variable_is_written_and_read(dev):
    mod = dev.compile(PLAIN)
    mod.update({"total": 100, "data": [1, 2, 3]})
    mod.kernel("add")[1, 3]()
    assert (mod["total"], mod.symbol("total").space) == (106, "managed")


def test_a_kernel_reports_the_resources_that_it_uses(gpu):
    kernel = gpu.compile(PLAIN).kernel("add")
    assert (kernel.static_shared_bytes, kernel.local_bytes, kernel.max_threads) == (256, 0, 1024)
    assert 0 < kernel.registers < 256
    assert kernel.occupancy(64) > kernel.occupancy(64, kernel.max_shared_bytes) == 1
    assert kernel.occupancy(2048) == 0
