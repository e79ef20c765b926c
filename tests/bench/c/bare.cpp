// The Driver API with nothing in between: the floor that the other contenders are measured against.
#include <cstring>
#include <memory>
#include <vector>

#include "driver.h"
#include "workload.h"

namespace bench {
namespace {

/// A context and a module, and the resources that are freed with them.
class Session {
 public:
  explicit Session(const Workload& work) {
    CUcontext context = nullptr;
    CU(cuInit, 0);
    CU(cuDeviceGet, &device, std::stoi(work.device + std::strlen("cuda:")));
    CU(cuDevicePrimaryCtxRetain, &context, device);
    CU(cuCtxSetCurrent, context);
    CU(cuModuleLoadData, &module_, work.cubin);
    at_end(CU_UNCHECKED(cuModuleUnload), module_);
  }
  Session(const Session&) = delete;
  ~Session() {
    for (; !endings_.empty(); endings_.pop_back()) endings_.back()();
  }

  template <typename Resource>
  void at_end(CUresult (*destroy)(Resource), Resource resource) {
    endings_.emplace_back([=] { destroy(resource); });
  }

  CUdeviceptr allocate(size_t bytes) {
    CUdeviceptr address = 0;
    CU(cuMemAlloc, &address, bytes);
    at_end(CU_UNCHECKED(cuMemFree), address);
    return address;
  }

  template <typename T>
  CUdeviceptr upload(const std::vector<T>& items) {
    CUdeviceptr address = allocate(items.size() * sizeof(T));
    CU(cuMemcpyHtoD, address, items.data(), items.size() * sizeof(T));
    return address;
  }

  /// A pool that keeps what is freed, as cubind's does.
  CUmemoryPool make_pool() {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
    CUmemoryPool pool = nullptr;
    cuuint64_t threshold = UINT64_MAX;
    CU(cuMemPoolCreate, &pool, &properties);
    at_end(CU_UNCHECKED(cuMemPoolDestroy), pool);
    CU(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
    return pool;
  }

  CUfunction kernel(const char* name) const {
    CUfunction function = nullptr;
    CU(cuModuleGetFunction, &function, module_, name);
    return function;
  }

  CUdeviceptr global(const char* name) const {
    CUdeviceptr address = 0;
    CU(cuModuleGetGlobal, &address, nullptr, module_, name);
    return address;
  }

  CUdevice device = 0;

 private:
  CUmodule module_ = nullptr;
  std::vector<std::function<void()>> endings_;
};

void synchronize() { CU(cuStreamSynchronize, nullptr); }

/// The `step` kernel and its arguments.
struct Stepper : Session {
  using Session::Session;

  void launch() { CU(cuLaunchKernel, function, 1, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr); }

  /// Times `work`, which must add `growth` to each element of `x`.
  template <typename Work>
  double round(float growth, Work work) {
    double elapsed = seconds([&] { work(), synchronize(); });
    float seen[threads];
    CU(cuMemcpyDtoH, seen, x, sizeof seen);
    expect_all(seen, total += growth);
    return elapsed;
  }

  CUfunction function = kernel("step");
  CUdeviceptr x = upload(std::vector<float>(threads, 0));
  CUdeviceptr a = upload(std::vector(threads, a_value));
  CUdeviceptr b = upload(std::vector(threads, b_value));
  int32_t n_argument = threads, offset_argument = offset;
  float dt_argument = dt, gain_argument = gain;
  int64_t seed_argument = seed;
  void* arguments[8] = {
      &x, &a, &b, &n_argument, &dt_argument, &gain_argument, &offset_argument, &seed_argument};
  float total = 0;
};

Round launch(const Workload& work) {
  return [stepper = std::make_shared<Stepper>(work), steps = work.count] {
    return stepper->round(plain_step * steps, [&] {
      for (int64_t i = 0; i < steps; ++i) stepper->launch();
    });
  };
}

Round graph(const Workload& work) {
  auto stepper = std::make_shared<Stepper>(work);
  CUgraph chain = nullptr;
  CU(cuGraphCreate, &chain, 0);
  stepper->at_end(CU_UNCHECKED(cuGraphDestroy), chain);
  CUDA_KERNEL_NODE_PARAMS node{stepper->function, 1, 1, 1, threads, 1, 1, 0, stepper->arguments};
  CUgraphNode last = nullptr;
  for (int64_t i = 0; i < work.count; ++i) {
    CUgraphNode previous = last;
    CU(cuGraphAddKernelNode, &last, chain, previous ? &previous : nullptr, previous ? 1 : 0, &node);
  }
  CUgraphExec replay = nullptr;
  CU(cuGraphInstantiateWithFlags, &replay, chain, 0);
  stepper->at_end(CU_UNCHECKED(cuGraphExecDestroy), replay);
  return [=, steps = work.count] {
    return stepper->round(plain_step * steps, [&] { CU(cuGraphLaunch, replay, nullptr); });
  };
}

/// Writes a 64-byte constant in `parts` copies before each launch.
Round write(const Workload& work, bool pinned, size_t parts) {
  constexpr size_t bytes = sizeof constants[0];
  auto stepper = std::make_shared<Stepper>(work);
  void* slots = nullptr;
  CU(cuMemHostAlloc, &slots, work.count * bytes, 0);
  stepper->at_end(CU_UNCHECKED(cuMemFreeHost), slots);
  return [=, table = stepper->global("table"), steps = work.count] {
    return stepper->round(constant_step * steps, [&] {
      for (int64_t i = 0; i < steps; ++i) {
        const void* value = constants[i % 2];
        if (pinned) value = std::memcpy(static_cast<char*>(slots) + i * bytes, value, bytes);
        for (size_t at = 0; at < bytes; at += bytes / parts) {
          CU(cuMemcpyHtoDAsync, table + at, static_cast<const char*>(value) + at, bytes / parts, nullptr);
        }
        stepper->launch();
      }
    });
  };
}

Round transfer(const Workload& work, bool upwards) {
  auto session = std::make_shared<Session>(work);
  size_t bytes = work.count * sizeof(int32_t);
  CUdeviceptr memory = session->allocate(bytes);
  auto upload = [=] { CU(cuMemcpyHtoD, memory, work.words, bytes), synchronize(); };
  auto download = [=] { CU(cuMemcpyDtoH, work.scratch, memory, bytes); };
  if (!upwards) upload();
  return [session, work, upwards, upload, download, checked = false]() mutable {
    double elapsed = upwards ? seconds(upload) : seconds(download);
    expect_words_once(work, checked, download);
    return elapsed;
  };
}

Round gathered_rows(const Workload& work) {
  auto session = std::make_shared<Session>(work);
  return [=, pool = session->make_pool(), sums = session->allocate(work.count * sizeof(int64_t)),
          gathered = std::vector<int32_t>(work.count * row_length)]() mutable {
    CUdeviceptr data = 0, rows = 0, lengths = 0;
    auto upload = [&](CUdeviceptr& address, const auto& items) {
      CU(cuMemAllocFromPoolAsync, &address, items.size() * sizeof items[0], pool, nullptr);
      CU(cuMemcpyHtoD, address, items.data(), items.size() * sizeof items[0]);
    };
    double elapsed = seconds([&] {
      for (int64_t i = 0; i < work.count; ++i) {
        std::copy_n(work.words + i * row_stride, row_length, &gathered[i * row_length]);
      }
      upload(data, gathered);
      std::vector<CUdeviceptr> addresses(work.count);
      for (int64_t i = 0; i < work.count; ++i) addresses[i] = data + i * row_length * sizeof(int32_t);
      upload(rows, addresses);
      upload(lengths, std::vector<int32_t>(work.count, row_length));
      synchronize();
    });

    auto count = static_cast<int32_t>(work.count);
    void* arguments[] = {&rows, &lengths, &sums, &count};
    CU(cuLaunchKernel, session->kernel("sum_rows"), (count + 255) / 256, 1, 1, 256, 1, 1, 0, nullptr,
       arguments, nullptr);
    std::vector<int64_t> seen(count);
    CU(cuMemcpyDtoH, seen.data(), sums, seen.size() * sizeof seen[0]);
    for (CUdeviceptr address : {data, rows, lengths}) CU(cuMemFreeAsync, address, nullptr);
    synchronize();
    expect_sums(seen, row_length);
    return elapsed;
  };
}

Round allocate(const Workload& work) {
  auto session = std::make_shared<Session>(work);
  return [session, pool = session->make_pool(), steps = work.count] {
    return seconds([&] {
      for (int64_t i = 0; i < steps; ++i) {
        CUdeviceptr address = 0;
        CU(cuMemAllocFromPoolAsync, &address, allocation_bytes, pool, nullptr);
        CU(cuMemFreeAsync, address, nullptr);
      }
      synchronize();
    });
  };
}

}  // namespace

Contenders bare_contenders() {
  return {{"bare launch", launch},
          {"bare graph", graph},
          {"bare write pinned", [](const Workload& work) { return write(work, true, 1); }},
          {"bare write pageable", [](const Workload& work) { return write(work, false, 1); }},
          {"bare write fields", [](const Workload& work) { return write(work, true, 8); }},
          {"bare upload", [](const Workload& work) { return transfer(work, true); }},
          {"bare download", [](const Workload& work) { return transfer(work, false); }},
          {"bare rows", gathered_rows},
          {"bare allocate", allocate}};
}

}  // namespace bench
