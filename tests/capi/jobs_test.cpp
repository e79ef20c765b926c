// The five jobs, over the samples' kernels.
#include <unistd.h>

#include <cstdio>

#include "fixture.h"

namespace capi_test {
namespace {

CAPI_SUITE(Jobs);

constexpr cubind_source structs{.path = "samples/kernels/structs.cu"};
constexpr cubind_source prebuilt{.path = "samples/kernels/prebuilt.cu"};
constexpr cubind_source global_pointer{.path = "samples/kernels/global_pointer.cu"};
constexpr cubind_source by_value{.path = "samples/kernels/by_value.cu"};
constexpr cubind_source persistent{.path = "samples/kernels/persistent.cu"};

/// The prebuilt sample's cubin, as a temporary file.
class CubinFile {
 public:
  explicit CubinFile(const std::string& target) {
    const char* targets[] = {target.c_str()};
    Handle program = make(cubind_program_compile, &prebuilt, +targets, 1);
    const void* image = nullptr;
    uint64_t bytes = 0;
    ok(cubind_program_image(program, targets[0], &image, &bytes));
    int file = mkstemp(path_.data());
    EXPECT_EQ(::write(file, image, bytes), static_cast<ssize_t>(bytes));
    close(file);
  }
  ~CubinFile() { std::remove(path()); }

  const char* path() const { return path_.c_str(); }

 private:
  std::string path_ = testing::TempDir() + "cubind-XXXXXX";
};

TEST_P(Jobs, AConstantAndStructsOfIntArraysGiveTwelves) {
  Handle module = make(cubind_module_compile, device(), &structs);
  ok(write(module, "K", one(5)));
  Value ones = many(Ints(10, 1));
  Handle src = upload(record({ones.named("A"), ones.named("B"), many(Ints(10, 0)).named("C")}),
                      make(cubind_type_find, module, "Results"));
  Handle extra = upload(record({many(Ints(10, 5)).named("N")}), make(cubind_type_find, module, "Extra"));
  ok(launch(module, "add", 10, {pointer_to(src), pointer_to(extra)}));
  EXPECT_EQ(read<float>(follow(make(cubind_buffer_field, src, "C"))), Floats(10, 12));
}

TEST_P(Jobs, APrebuiltModuleTakesItsTypesFromItsSource) {
  Handle module = make(cubind_module_load_file, device(), CubinFile(cubin_target()).path(), &prebuilt);
  ok(write(module, "param", one(0.5)));
  ok(write(module, "params", many(Ints{1, 2, 3, 4, 5, 6, 7, 8})));
  Handle out = zeros(CUBIND_F32, 8);
  ok(launch(module, "scale", 8, {pointer_to(out)}));
  EXPECT_EQ(read<float>(out), (Floats{0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4}));

  Handle symbol;
  EXPECT_TRUE(refused(cubind_module_symbol(module, "parms", symbol.out()), CUBIND_NOT_FOUND, {"params"}));
}

TEST_P(Jobs, APrebuiltModuleWithoutSourceIsUntypedAndNeedsAGpu) {
  Handle module;
  cubind_status status =
      cubind_module_load_file(device(), CubinFile(cubin_target()).path(), nullptr, module.out());
  if (!on_gpu()) {
    EXPECT_TRUE(refused(status, CUBIND_UNSUPPORTED, {"source"}));
    return;
  }
  ok(status);
  cubind_module_info info{sizeof info};
  ok(cubind_module_get_info(module, &info));
  EXPECT_FALSE(info.typed);

  ok(write(module, "param", one(0.5F)));
  ok(write(module, "params", many(Floats{1, 2, 3, 4, 5, 6, 7, 8})));
  EXPECT_NE(write(module, "param", one(2.0)), CUBIND_OK);
  EXPECT_NE(write(module, "param", one(2.0F).flagged(CUBIND_VALUE_NO_WIDTH)), CUBIND_OK);
  Handle out = zeros(CUBIND_F32, 8);
  EXPECT_NE(launch(module, "scale", 8, {}), CUBIND_OK);
  ok(launch(module, "scale", 8, {pointer_to(out)}));
  EXPECT_EQ(read<float>(out), (Floats{0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4}));
}

TEST_P(Jobs, AGlobalPointerKeepsItsBufferThroughFourThousandLaunches) {
  Handle module = load(global_pointer);
  ok(cubind_symbol_bind(make(cubind_module_symbol, module, "A"), zeros(CUBIND_F32, 100)));
  Handle kernel = make(cubind_module_kernel, module, "increment");
  for (int i = 0; i < 4000; ++i) ok(launch(kernel, threads(100), {one(0.25F)}));
  EXPECT_EQ(read<float>(follow(module, "A")), Floats(100, 1000));
}

TEST_P(Jobs, ARepeatedLaunchRunsExactlyAsOftenAsAsked) {
  Handle module = load(global_pointer);
  ok(write(module, "A", many(Floats(100, 0))));
  Handle step = bind(make(cubind_module_kernel, module, "increment"), threads(100), {one(0.25F)});
  for (uint64_t times : {0, 1, 7, 3989, 3}) ok(cubind_launch_repeat(step, times));
  EXPECT_EQ(read<float>(follow(module, "A")), Floats(100, 1000));
}

TEST_P(Jobs, AStructArrivesByValueInEveryForm) {
  struct Reversed {
    int32_t second, first;
  };
  Handle module = load(by_value);
  Handle kernel = make(cubind_module_kernel, module, "take_second");
  Handle reversed = struct_type({{"second", CUBIND_I32, 0}, {"first", CUBIND_I32, 4}}, sizeof(Reversed));
  Handle own = make(cubind_type_find, module, "Pair");
  const int32_t in_device_order[] = {1, 2};
  for (const Value& pair :
       {one(Reversed{2, 1}, reversed), many<Reversed>({{2, 1}}, reversed), Value{{own, in_device_order}},
        record({one(2).named("second"), one(1).named("first")}), tuple({one(1), one(2)})}) {
    Handle out = zeros(CUBIND_I32, 400);
    ok(launch(kernel, {.grid = {4}, .block = {100}}, {pointer_to(out), pair}));
    EXPECT_EQ(read<int32_t>(out), Ints(400, 2));
  }
}

TEST_P(Jobs, PersistentRowsAreUploadedOnceAndFreedByForget) {
  Handle module = load(persistent);
  Handle sums = zeros(CUBIND_I64, 5);
  auto sum_rows = [&] {
    Handle rows = make(cubind_device_claim, device(), "matrix");
    if (!rows) {
      rows = make(cubind_jagged_create, device(), CUBIND_I32);
      for (int i = 0; i < 5; ++i) {
        Ints row(10);
        for (int j = 0; j < 10; ++j) row[j] = j + 10 * i;
        ok(cubind_jagged_append(rows, many(row).get(), 1));
      }
      ok(cubind_device_store(device(), "matrix", rows));
    }
    Handle lengths = make(cubind_jagged_lengths, rows);
    ok(launch(module, "sum_rows", 5, {pointer_to(rows), pointer_to(lengths), pointer_to(sums)}));
  };

  sum_rows();
  ok(cubind_buffer_fill(sums, one(0).get(), 0));
  cubind_statistics first = statistics();
  sum_rows();
  EXPECT_EQ(statistics().allocations, first.allocations);
  EXPECT_EQ(statistics().bytes_uploaded, first.bytes_uploaded);
  EXPECT_EQ(read<int64_t>(sums), (Longs{45, 145, 245, 345, 445}));

  sums.release();
  ok(cubind_device_forget(device(), "matrix"));
  EXPECT_EQ(statistics().bytes_in_use, 0U);
  EXPECT_TRUE(refused(cubind_device_forget(device(), "matrix"), CUBIND_NOT_FOUND, {"matrix"}));
}

}  // namespace
}  // namespace capi_test
