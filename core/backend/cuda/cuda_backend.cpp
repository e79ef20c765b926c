#include "backend/cuda/cuda_backend.h"

#include "backend/cuda/copier.h"
#include "backend/cuda/copy_rows.h"
#include "backend/cuda/cuda_graph.h"
#include "backend/cuda/cuda_module.h"
#include "backend/cuda/memory.h"

namespace cubind {
namespace {

DeviceProperties read_properties(const Context& context, int ordinal) {
  const Driver& cuda = context.cuda;
  std::array<char, 256> name{};
  cuda.check(cuda.DeviceGetName(name.data(), name.size() - 1, context.device), "read the GPU's name");
  std::size_t memory = 0;
  cuda.check(cuda.DeviceTotalMem(&memory, context.device), "read the GPU's memory size");
  const auto get = [&](CUdevice_attribute which) {
    return static_cast<std::uint32_t>(context.attribute(which));
  };
  const int architecture = context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                           context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return {.id = cat("cuda:", ordinal),
          .name = name.data(),
          .target = {architecture, cuda.version},
          .total_memory = memory,
          .multiprocessors = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .max_grid = {get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                       get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
          .max_block = {get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                        get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)}};
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Driver& cuda, int ordinal)
      : cuda_(cuda), context_(cuda, ordinal), properties_(read_properties(context_, ordinal)) {}

  [[nodiscard]] const DeviceProperties& properties() const override { return properties_; }

  Address allocate(std::uint64_t size, Queue* queue) override { return memory_.allocate(size, queue); }
  void free(Address address) noexcept override { memory_.free(address); }
  std::uint64_t trim() override { return memory_.trim(); }
  std::unique_ptr<PinnedBlock> allocate_pinned(std::uint64_t size) override {
    return memory_.allocate_pinned(size);
  }

  void upload(Address to, ByteView from, Queue* queue) override { copier_.upload(to, from, queue); }
  void upload(Address to, std::uint64_t size, std::uint64_t grain, const Producer& produce,
              Queue* queue) override {
    copier_.upload(to, size, grain, produce, queue);
  }
  void download(std::span<std::byte> to, Address from, Queue* queue) override {
    copier_.download(to, from, queue);
  }

  void upload_pinned(Address to, ByteView from, Queue* queue) override {
    const Streams::Use use(streams_, queue);
    cuda_.check(cuda_.MemcpyHtoDAsync(to, from.data(), from.size(), use.stream), "copy to the GPU");
  }

  void download_pinned(std::span<std::byte> to, Address from, Queue* queue) override {
    const Streams::Use use(streams_, queue);
    cuda_.check(cuda_.MemcpyDtoHAsync(to.data(), from, to.size(), use.stream), "copy from the GPU");
  }

  void copy(const Copy& copy, Queue* queue) override {
    const Streams::Use use(streams_, queue);
    describe_copy<CUDA_MEMCPY2D>(copy, [&](const CUDA_MEMCPY2D& part) {
      cuda_.check(part.Height == 1
                      ? cuda_.MemcpyDtoDAsync(part.dstDevice, part.srcDevice, part.WidthInBytes, use.stream)
                      : cuda_.Memcpy2DAsync(&part, use.stream),
                  "copy on the GPU");
    });
  }

  void fill(const Fill& fill, Queue* queue) override {
    const Streams::Use use(streams_, queue);
    const auto set = [&](auto function) {
      cuda_.check(function(fill.to, fill.pattern, fill.count, use.stream), "fill memory");
    };
    if (fill.unit == 4) return set(cuda_.MemsetD32Async);
    if (fill.unit == 2) return set(cuda_.MemsetD16Async);
    set(cuda_.MemsetD8Async);
  }

  void launch(const Call& call, Queue* queue) override {
    const Streams::Use use(streams_, queue);
    auto& function = static_cast<CudaFunction&>(*call.function);
    const auto& [grid, block, shared] = call.shape;
    // The driver places each parameter: an alignas(32) one can sit at offset 16, so computed offsets are
    // wrong.
    const CUresult result =
        cuda_.LaunchKernel(function.with_shared(shared), grid[0], grid[1], grid[2], block[0], block[1],
                           block[2], shared, use.stream, call.parameters, nullptr);
    if (result != CUDA_SUCCESS) cuda_.raise(result, cat("launch ", function.info.name, "()"));
  }

  std::unique_ptr<Replay> prepare(std::span<const Command> commands) override {
    return build_cuda_graph(streams_, commands);
  }
  std::unique_ptr<LoadedImage> load(const Image& image) override { return load_cuda_module(context_, image); }
  std::unique_ptr<Queue> create_queue() override { return streams_.create_queue(); }
  std::unique_ptr<Marker> create_marker() override { return streams_.create_marker(); }

  void synchronize(Queue* queue) override {
    const Context::Scope scope(context_);
    cuda_.check(queue == nullptr ? cuda_.CtxSynchronize()
                                 : cuda_.StreamSynchronize(static_cast<CudaQueue&>(*queue).stream),
                "wait for the GPU");
  }

 private:
  const Driver& cuda_;
  Context context_;
  DeviceProperties properties_;
  Streams streams_{context_};
  Memory memory_{streams_, properties_.total_memory};
  Copier copier_{streams_};
};

}  // namespace

Gpus find_gpus() { return {static_cast<std::uint32_t>(driver().gpu_count), driver().why_no_gpu}; }

std::unique_ptr<Backend> make_cuda_backend(int ordinal) {
  return std::make_unique<CudaBackend>(driver(), ordinal);
}

}  // namespace cubind
