// What keeps memory alive, and when it is freed.
#include <array>

#include "fixture.h"

namespace capi_test {
namespace {

constexpr const char* collector_source = R"(
  struct Row { int n; float* data; };
  struct Box { float* p; };
  struct Link { Link* other; };
  __device__ const float* table;
  __global__ void set(const float* p) { table = p; }
  __device__ Link* links;
  __global__ void reverse(const Row* in, Row* out, int n) { out[threadIdx.x] = in[n - 1 - threadIdx.x]; }
  __device__ float* A;
  __global__ void keep(Box* box) { box->p = A; }
  __global__ void swap(Box* a, Box* b) { float* p = a->p; a->p = b->p; b->p = p; }
)";

class Collector : public OnDevice {
 protected:
  /// Collects, and overwrites any memory that was freed.
  void churn() const {
    statistics();
    std::array<Handle, 16> fillers;
    for (Handle& filler : fillers) filler = upload(many(Floats(4, 99)));
  }

  Handle floats(float value) const { return upload(many(Floats(4, value))); }
  static Floats behind(cubind_buffer buffer, const char* field) {
    return read<float>(follow(make(cubind_buffer_field, buffer, field)));
  }
};
CAPI_ON_BOTH_DEVICES(Collector);

TEST_P(Collector, AnArgumentThatAKernelStoresStaysAlive) {
  const Handle module = load(collector_source);
  ok(launch(module, "set", 1, {many(Floats{1, 2, 3, 4})}));
  churn();
  EXPECT_EQ(read<float>(follow(module, "table")), (Floats{1, 2, 3, 4}));
  ok(launch(module, "set", 1, {pointer_to(floats(5))}));
  churn();
  EXPECT_EQ(read<float>(follow(module, "table")), Floats(4, 5));
}

TEST_P(Collector, PointersThatAKernelCopiesToAnotherBufferOutliveTheFirst) {
  const Handle module = load(collector_source), type = make(cubind_type_find, module, "Row");
  const auto row = [&](float value) { return tuple({one(4), many(Floats(4, value))}); };
  const Handle out = zeros(type, 3);
  ok(launch(module, "reverse", 3,
            {pointer_to(upload(list({row(1), row(2), row(3)}), type)), pointer_to(out), one(3)}));
  churn();
  for (int i = 0; i < 3; ++i)
    EXPECT_EQ(behind(make(cubind_buffer_index, out, 0, i), "data"), Floats(4, 3 - i));
}

TEST_P(Collector, AGlobalsTargetThatAKernelCopiedOutlivesItsRebinding) {
  const Handle module = load(collector_source), box = zeros(make(cubind_type_find, module, "Box"), 1);
  ok(write(module, "A", pointer_to(floats(1))));
  ok(launch(module, "keep", 1, {pointer_to(box)}));
  ok(write(module, "A", pointer_to(floats(2))));
  churn();
  EXPECT_EQ(behind(box, "p"), Floats(4, 1));
}

TEST_P(Collector, ASwappedPointerOutlivesTheStructThatItCameFrom) {
  const Handle module = load(collector_source), type = make(cubind_type_find, module, "Box");
  const Handle kept = upload(tuple({many(Floats(4, 1))}), type);
  ok(launch(module, "swap", 1, {pointer_to(kept), pointer_to(upload(tuple({many(Floats(4, 2))}), type))}));
  churn();
  EXPECT_EQ(behind(kept, "p"), Floats(4, 2));
}

TEST_P(Collector, CyclesOfSeparateUploadsAreFreed) {
  const Handle module = load(collector_source), type = make(cubind_type_find, module, "Link");
  const uint64_t before = statistics().allocations_in_use;
  for (int i = 0; i < 100; ++i) {
    const Handle a = zeros(type, 1), b = upload(tuple({pointer_to(a)}), type);
    ok(cubind_buffer_fill(a, tuple({pointer_to(b)}).get(), 0));
  }
  EXPECT_EQ(statistics().allocations_in_use, before);
}

}  // namespace
}  // namespace capi_test
