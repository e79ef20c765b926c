// What collections cost, counted in the driver's calls.
#include "process.h"

namespace capi_test {
namespace {

uint64_t reads() { return scripted::calls_to("cuMemcpyDtoHAsync"); }

Handle pointer_table(cubind_device device, int64_t count) {
  return make(cubind_buffer_zeros, device, make(cubind_type_find, 0, "int*"), &count, 1, 0);
}

TEST(Collections, AnArgumentThatIsNotStoredIsFreedWithNoCollection) {
  in_new_process({}, [] {
    Handle device = open(), module = module_of(device, "kernels");
    const uint64_t before = scripted::calls_to("cuMemFreeAsync");
    ok(launch(module, "put", 1, {pointer_to(ints(device, {0})), one(1)}));
    EXPECT_EQ(scripted::calls_to("cuMemFreeAsync"), before + 1);
    statistics_of(device);
    EXPECT_EQ(reads(), 0U);
  });
}

TEST(Collections, PointerFreeDataIsNeverRead) {
  in_new_process({}, [] {
    Handle device = open(), table = pointer_table(device, 1);
    ok(cubind_buffer_fill(table, pointer_to(ints(device, Ints(1 << 20))).get(), 0));
    EXPECT_EQ(statistics_of(device).allocations_in_use, 2U);
    EXPECT_EQ(reads(), 1U);
  });
}

TEST(Collections, SynchronisingAfterAnUploadOfPointersCausesNone) {
  in_new_process({}, [] {
    Handle device = open();
    const Value row = many(Ints{1});
    for (int round = 0; round < 2; ++round) {
      Handle table =
          make(cubind_buffer_upload, device, list({row}).get(), make(cubind_type_find, 0, "int*"), 0);
      Handle rows = make(cubind_jagged_create, device, CUBIND_I32);
      ok(cubind_jagged_append(rows, row.get(), 1));
      make(cubind_jagged_pointers, rows);
      ok(cubind_device_synchronize(device));
    }
    EXPECT_EQ(reads(), 0U);
  });
}

TEST(Collections, SettingOneSlotOfALargerTableAndSynchronisingCollectsLessOften) {
  const auto collections_for = [](cubind_device device, int64_t size) {
    Handle table = pointer_table(device, size);
    ok(cubind_buffer_write(table, list(std::vector(size, pointer_to(ints(device, {1})))).get(), 0));
    const uint64_t before = reads();
    for (int i = 0; i < 2000; ++i) {
      ok(cubind_buffer_fill(make(cubind_buffer_index, table, 0, i), many(Ints{i}).get(), 0));
      ok(cubind_device_synchronize(device));
    }
    return reads() - before;
  };
  in_new_process({}, [&] {
    Handle device = open();
    // So each step reads no more of the larger table than of the smaller.
    const uint64_t small = collections_for(device, 2000);
    EXPECT_LE(small, 2000U / 50);
    EXPECT_LE(collections_for(device, 20'000), small / 10 + 2);
  });
}

TEST(Collections, TwoLargeBuffersThatTakeTurnsInAGlobalCauseNone) {
  in_new_process({}, [] {
    Handle device = open(), module = module_of(device, "kernels");
    const int64_t count = 20 << 20;
    const auto large = [&] { return make(cubind_buffer_empty, device, CUBIND_I32, &count, 1, 0); };
    Handle a = large(), b = large();
    for (int i = 0; i < 100; ++i) {
      ok(write(module, "nowhere", pointer_to(i % 2 == 0 ? a : b)));
      ok(cubind_device_synchronize(device));
    }
    EXPECT_EQ(reads(), 0U);
  });
}

TEST(Collections, ALargeTargetThatIsHeldWhileOtherMemoryIsAllocatedCausesOnlyOne) {
  in_new_process({}, [] {
    Handle device = open(), table = pointer_table(device, 1);
    const int64_t count = 20 << 20;
    ok(cubind_buffer_fill(table,
                          pointer_to(make(cubind_buffer_empty, device, CUBIND_I32, &count, 1, 0)).get(), 0));
    for (int i = 0; i < 100; ++i) {
      const Handle target = follow(table);
      ints(device, {1});
    }
    EXPECT_EQ(reads(), 100U + 1);
  });
}

TEST(Collections, AdvancingAPointerWithinALargeTargetCausesOnlyOne) {
  in_new_process({}, [] {
    Handle device = open(), table = pointer_table(device, 1);
    const int64_t count = 20 << 20;
    const uint64_t address = scripted::allocate(0, 4 * count);
    for (int64_t i = 0; i < 100; ++i) {
      const int64_t rest = count - i;
      const cubind_foreign_array array{
          .rank = 1, .address = address + 4 * i, .type = CUBIND_I32, .shape = &rest};
      ok(cubind_buffer_fill(table, pointer_to(make(cubind_buffer_wrap, device, &array)).get(), 0));
    }
    EXPECT_EQ(reads(), 1U);
  });
}

TEST(Collections, WhatALostPointerLedToIsFreedByTheNextAllocationIfItIsLarge) {
  in_new_process({}, [] {
    Handle device = open(), module = module_of(device, "kernels"), table = pointer_table(device, 1);
    const int64_t count = 20 << 20;
    const auto large = [&] { return make(cubind_buffer_empty, device, CUBIND_I32, &count, 1, 0); };
    const auto frees_of_an_allocation = [&] {
      const uint64_t before = scripted::calls_to("cuMemFreeAsync");
      const Handle small = ints(device, {1});
      return scripted::calls_to("cuMemFreeAsync") - before;
    };
    ok(write(module, "nowhere", pointer_to(large())));
    ok(cubind_buffer_fill(table, pointer_to(large()).get(), 0));
    statistics_of(device);
    EXPECT_EQ(frees_of_an_allocation(), 0U);
    ok(write(module, "nowhere", pointer_to(0)));
    EXPECT_EQ(frees_of_an_allocation(), 1U);
    table.release();
    EXPECT_EQ(frees_of_an_allocation(), 1U);
  });
}

}  // namespace
}  // namespace capi_test
