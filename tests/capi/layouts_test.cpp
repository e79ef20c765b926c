// Layouts and names that users of other libraries have reported trouble with.
#include <cstddef>

#include "fixture.h"

namespace capi_test {
namespace {

CAPI_SUITE(Layouts);

constexpr const char* source = R"(
struct Item { float v; int id; };
struct Tagged { char tag; float4 v; double w; };
struct Span { int n; float* data; };
struct Flags { bool a, b; short c; };
enum class Mode : unsigned char { Slow = 1, Fast = 200 };
__device__ Flags flags;
__device__ Mode mode;
__device__ char letter;

__global__ void put_int4(int* out, int4 v) { out[0] = v.x, out[1] = v.y, out[2] = v.z, out[3] = v.w; }
__global__ void put_items(double* out, const Item* items) {
  out[threadIdx.x] = items[threadIdx.x].v + items[threadIdx.x].id;
}
__global__ void put_tagged(double* out, Tagged t) { out[0] = t.tag, out[1] = t.v.w, out[2] = t.w; }
__global__ void put_flags(int* out) { out[0] = flags.a, out[1] = flags.b, out[2] = flags.c; }
__global__ void put_floats(float* out, const float* in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void sum_and_negate(int** rows, const int* lengths, int* sums) {
  int i = threadIdx.x;
  for (int j = 0; j < lengths[i]; ++j) sums[i] += rows[i][j], rows[i][j] *= -1;
}
__global__ void sum_spans(const Span* spans, float* sums) {
  int i = threadIdx.x;
  for (int j = 0; j < spans[i].n; ++j) sums[i] += spans[i].data[j];
}

namespace sim {
__constant__ float dt;
__global__ void step(float* out) { *out = dt; }
}
__global__ void put(int* out) { *out = 1; }
__global__ void put(float* out, int value) { *out = value; }
)";

TEST_P(Layouts, AVectorArgumentFollowsAPointer) {
  Handle out = zeros(CUBIND_I32, 4);
  ok(launch(load(source), "put_int4", 1, {pointer_to(out), many(Ints{5, 6, 7, 8})}));
  EXPECT_EQ(read<int32_t>(out), (Ints{5, 6, 7, 8}));
}

TEST_P(Layouts, RecordsAreConvertedAndABadOneIsRefusedWithItsIndex) {
  struct Wide {
    float v;
    int64_t id;
  };
  Handle module = load(source);
  Handle wide = struct_type({{"v", CUBIND_F32, 0}, {"id", CUBIND_I64, offsetof(Wide, id)}}, sizeof(Wide));
  Handle items = upload(many<Wide>({{0.5, 1}, {1.5, 2}}, wide), make(cubind_type_find, module, "Item"));
  EXPECT_TRUE(refused(cubind_buffer_write(items, many<Wide>({{9, 9}, {9, int64_t{1} << 33}}, wide).get(), 0),
                      CUBIND_BAD_VALUE, {"[1].id"}));
  Handle out = zeros(CUBIND_F64, 2);
  ok(launch(module, "put_items", 2, {pointer_to(out), pointer_to(items)}));
  EXPECT_EQ(read<double>(out), (Doubles{1.5, 3.5}));
}

TEST_P(Layouts, ARecordFillsAPaddedStructByName) {
  Handle module = load(source);
  Handle type = make(cubind_type_find, module, "Tagged");
  for (uint32_t i = 0; i < 3; ++i) {
    cubind_member_info field{sizeof field};
    Handle field_type = make(cubind_type_field, type, i, &field);
    EXPECT_EQ(field.offset, 16 * i);
  }

  Handle out = zeros(CUBIND_F64, 3);
  auto tagged = [](const char* tag) {
    return record({one(2.5).named("w"), many(Ints{1, 2, 3, 4}).named("v"), one(7).named(tag)});
  };
  ok(launch(module, "put_tagged", 1, {pointer_to(out), tagged("tag")}));
  EXPECT_EQ(read<double>(out), (Doubles{7, 4, 2.5}));
  EXPECT_TRUE(refused(launch(module, "put_tagged", 1, {pointer_to(out), tagged("tga")}), CUBIND_TYPE_MISMATCH,
                      {"tga", "tag"}));
}

TEST_P(Layouts, JaggedRowsMayBeEmptyAndAreFreedByOneRelease) {
  Handle sums = zeros(CUBIND_I32, 3);
  uint64_t before = statistics().bytes_in_use;
  Handle rows = make(cubind_jagged_create, device(), CUBIND_I32);
  ok(cubind_jagged_append(rows, plain({many(Ints{1, 2, 3}), many(Ints{}), many(Longs{4})}).data(), 3));
  ok(launch(load(source), "sum_and_negate", 3,
            {pointer_to(rows), pointer_to(make(cubind_jagged_lengths, rows)), pointer_to(sums)}));
  EXPECT_EQ(read<int32_t>(sums), (Ints{6, 0, 4}));

  auto row = [&](int64_t i) {
    return read<int32_t>(follow(make(cubind_buffer_index, make(cubind_jagged_pointers, rows), 0, i)));
  };
  EXPECT_EQ(row(0), (Ints{-1, -2, -3}));
  EXPECT_EQ(row(2), Ints{-4});
  rows.release();
  EXPECT_EQ(statistics().bytes_in_use, before);
}

TEST_P(Layouts, ARefusedAppendOfManyRowsLeavesTheEarlierOnesAndAtMostOneBlock) {
  constexpr uint64_t block = 3 << 20;
  std::vector<Value> spoilt(12, many(Ints(block / 3 / sizeof(int32_t), 9)));
  spoilt.push_back(many(Floats{0.5}));
  Handle rows = make(cubind_jagged_create, device(), CUBIND_I32);
  const uint64_t before = statistics().bytes_in_use;
  ok(cubind_jagged_append(rows, many(Ints{1, 2}).get(), 1));
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(refused(cubind_jagged_append(rows, plain(spoilt).data(), spoilt.size()), CUBIND_TYPE_MISMATCH,
                        {"rows[13]"}));
  }
  ok(cubind_jagged_append(rows, many(Ints{3}).get(), 1));
  Handle pointers = make(cubind_jagged_pointers, rows);
  EXPECT_EQ(read<int32_t>(make(cubind_jagged_lengths, rows)), (Ints{2, 1}));
  EXPECT_EQ(read<int32_t>(follow(make(cubind_buffer_index, pointers, 0, 0))), (Ints{1, 2}));
  EXPECT_EQ(read<int32_t>(follow(make(cubind_buffer_index, pointers, 0, 1))), Ints{3});
  EXPECT_LT(statistics().bytes_in_use - before, block);
}

TEST_P(Layouts, AnArrayOfStructsKeepsAliveWhatItsPointersWereGiven) {
  struct HostSpan {
    int32_t n;
    cubind_value data;
  };
  Handle module = load(source);
  Handle host =
      struct_type({{"n", CUBIND_I32, 0}, {"data", CUBIND_VALUE, offsetof(HostSpan, data)}}, sizeof(HostSpan));
  Handle spans = upload(many<HostSpan>({{2, *many(Floats{1, 2}).get()}, {1, *many(Floats{3}).get()}}, host),
                        make(cubind_type_find, module, "Span"));
  Handle reusing_freed_memory = upload(many(Floats(64, 9)));
  Handle sums = zeros(CUBIND_F32, 2);
  ok(launch(module, "sum_spans", 2, {pointer_to(spans), pointer_to(sums)}));
  EXPECT_EQ(read<float>(sums), (Floats{3, 3}));
}

TEST_P(Layouts, ATransposeIsUploadedInLogicalOrderAndRefusedOnTheDevice) {
  const float matrix[] = {1, 2, 3, 4};
  const int64_t shape[] = {2, 2}, strides[] = {4, 8};
  Handle module = load(source);
  Handle in = upload({{.type = CUBIND_F32, .data = matrix, .shape = shape, .strides = strides, .rank = 2}});
  Handle out = zeros(CUBIND_F32, 4);
  ok(launch(module, "put_floats", 4, {pointer_to(out), pointer_to(in)}));
  EXPECT_EQ(read<float>(out), (Floats{1, 3, 2, 4}));
  EXPECT_TRUE(refused(
      launch(module, "put_floats", 4, {pointer_to(out), pointer_to(make(cubind_buffer_transpose, in))}),
      CUBIND_BAD_VALUE, {"strided"}));
}

TEST_P(Layouts, HostDataFitsOnlyAPointerToConstUnlessItIsInOut) {
  Handle module = load(source);
  Value out = many(Floats{0, 0}), in = many(Ints{1, 2});
  EXPECT_TRUE(refused(launch(module, "put_floats", 2, {out, in}), CUBIND_TYPE_MISMATCH, {"out"}));
  ok(launch(module, "put_floats", 2, {out.flagged(CUBIND_VALUE_INOUT), in}));
  const auto* written = static_cast<const float*>(out.data);
  EXPECT_EQ(Floats(written, written + 2), (Floats{1, 2}));
}

TEST_P(Layouts, BoolsTakeOneByteEach) {
  struct HostFlags {
    bool a, b;
    int16_t c;
  };
  EXPECT_EQ(info_of(upload(many(std::vector<uint8_t>(1000, 1), CUBIND_BOOL))).bytes, 1000U);
  Handle module = load(source);
  Handle host = struct_type({{"a", CUBIND_BOOL, 0}, {"b", CUBIND_BOOL, 1}, {"c", CUBIND_I16, 2}}, 4);
  ok(write(module, "flags", one(HostFlags{false, true, -3}, host)));
  Handle out = zeros(CUBIND_I32, 3);
  ok(launch(module, "put_flags", 1, {pointer_to(out)}));
  EXPECT_EQ(read<int32_t>(out), (Ints{0, 1, -3}));
}

TEST_P(Layouts, AUtf16UnitIsNotAChar) {
  EXPECT_TRUE(
      refused(write(load(source), "letter", one(u'a', CUBIND_CHAR16)), CUBIND_TYPE_MISMATCH, {"letter"}));
}

TEST_P(Layouts, AnEnumTakesANameOrANumberThatFits) {
  Handle module = load(source);
  ok(write(module, "mode", one<const char*>("Fast", CUBIND_STRING)));
  EXPECT_EQ(read<int32_t>(module, "mode"), 200);
  ok(write(module, "mode", one(1)));
  EXPECT_TRUE(refused(write(module, "mode", one(300)), CUBIND_BAD_VALUE, {"mode", "300"}));
  EXPECT_EQ(read<int32_t>(module, "mode"), 1);
}

TEST_P(Layouts, NamesInANamespaceAreFound) {
  Handle module = load(source);
  Handle out = zeros(CUBIND_F32, 1);
  ok(write(module, "sim::dt", one(0.25)));
  ok(launch(module, "sim::step", 1, {pointer_to(out)}));
  EXPECT_EQ(read<float>(out), Floats{0.25});
}

TEST_P(Layouts, AnOverloadedNameListsItsCandidatesAndTakesASignature) {
  Handle module = load(source);
  Handle kernel;
  EXPECT_TRUE(refused(cubind_module_kernel(module, "put", kernel.out()), CUBIND_NOT_FOUND,
                      {"put(int*)", "put(float*, int)"}));
  Handle out = zeros(CUBIND_F32, 1);
  ok(launch(module, "put(float*, int)", 1, {pointer_to(out), one(6)}));
  EXPECT_EQ(read<float>(out), Floats{6});
}

TEST_P(Layouts, StandardHeadersCompile) {
  Handle module = load(R"(
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <cfloat>
#include <cstdint>
#include <type_traits>
__global__ void put(std::int64_t* out) { *out = std::is_integral<uint8_t>::value + FLT_DIG + (int)sqrtf(9); }
)");
  Handle out = zeros(CUBIND_I64, 1);
  ok(launch(module, "put", 1, {pointer_to(out)}));
  EXPECT_EQ(read<int64_t>(out), Longs{10});
}

TEST_P(Layouts, NvrtcRefusesAHostOnlyHeaderByName) {
  cubind_source with_iostream{.compiler = CUBIND_COMPILER_NVRTC,
                              .text = "#include <iostream>\n__global__ void nothing() {}"};
  Handle module;
  EXPECT_TRUE(refused(cubind_module_compile(device(), &with_iostream, module.out()), CUBIND_COMPILE_FAILED,
                      {"iostream"}));
}

}  // namespace
}  // namespace capi_test
