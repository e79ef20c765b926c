#include "reflect/contents.h"
#include "reflect/describe.h"
#include "support/refusal.h"

namespace cubind {
namespace {

constexpr std::string_view kPtx = R"(// .entry commented_out() {}
.version 8.4
.target sm_90a, debug
.address_size 64
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.extern .global .u32 elsewhere;
.global .align 4 .b8 table[3][0x10] = {{1, 2}, {3}};
.visible .const .v4 .f32 colour;
.global .attribute(.managed) .align 8 .f64 first, second = 0d3FF0000000000000;
.global .s16 sized_by_values[] = {1, -2, 3};
.shared .b8 fixed[64];
.extern .shared .align 16 .b8 add[];
.func leaf() { mov.u32 %r1, add; ret; }
.global .u64 functions[1] = {leaf};
.visible .entry indirect(.param .u64 .ptr.global.align 16 p, .param .align 8 .b8 s[24], .param .u8 c)
.maxntid 32, 1, 1 { { ld.global.u64 %rd1, [functions]; } }
.entry plain { add.s32 %r1, %r1, fixed; /* } */ }
)";

TEST(Ptx, ListsGlobalsWithTheirSizesAndSpaces) {
  std::vector<std::string> seen;
  for (const GlobalInfo& global : read_ptx(kPtx).globals) {
    seen.push_back(cat(global.name, " ", global.size, " ", "DCM"[static_cast<int>(global.space)]));
  }
  EXPECT_EQ(join(seen), "table 48 D, colour 16 C, first 8 M, second 8 M, sized_by_values 6 D, functions 8 D");
}

TEST(Ptx, ListsKernelsWithTheirParameterSizes) {
  const ImageContents contents = read_ptx(kPtx);
  EXPECT_EQ(contents.architecture, (Architecture{.number = 90, .variant = 'a', .is_virtual = true}));
  EXPECT_EQ(contents.cuda_version, 12040);
  ASSERT_EQ(contents.kernels.size(), 2);
  const std::vector<Parameter>& parameters = contents.kernels[0].parameters;
  ASSERT_EQ(parameters.size(), 3);
  EXPECT_EQ(cat(parameters[0].size, " ", parameters[1].size, " ", parameters[2].size), "8 24 1");
  EXPECT_FALSE(describe(contents)->typed);
}

TEST(Ptx, DynamicSharedMemoryIsTracedThroughCallsAndTables) {
  const ImageContents contents = read_ptx(kPtx);
  EXPECT_TRUE(contents.kernels[0].uses_dynamic_shared);
  EXPECT_FALSE(contents.kernels[1].uses_dynamic_shared);
}

TEST(Ptx, TextThatEndsInsideAKernelIsRefused) {
  EXPECT_TRUE(refused([] { read_ptx(kPtx.substr(0, kPtx.size() - 2)); }, Status::BadImage, {"line 17"}));
  EXPECT_TRUE(refused([] { read_ptx(".version 8.0\n"); }, Status::BadImage, {".target"}));
}

TEST(Ptx, TextThatEndsInsideAnyStatementIsRefused) {
  for (const std::string_view statement :
       {".address_size 64", ".visible .entry k() { ret; }", ".weak .func f() { ret; }", ".extern .func g();",
        ".common .global .u32 x;", ".const .u32 c = 1;", ".extern .shared .b8 s[];", ".pragma \"nounroll\";",
        ".alias a, b;", ".file 1 \"a\\\"b.cu\"", ".section .debug_loc { }", "/* note */", ", debug"}) {
    const std::string start = ".version 8.4\n.target sm_90\n";
    EXPECT_NO_THROW(read_ptx(cat(start, statement))) << statement;
    for (std::size_t size = 1; size < statement.size(); ++size) {
      for (const char* end : {"", "\n"}) {
        const std::string text = cat(start, statement.substr(0, size), end);
        EXPECT_TRUE(refused([&] { read_ptx(text); }, Status::BadImage, {"truncated"})) << text;
      }
    }
  }
}

TEST(Ptx, DirectivesOfLaterVersionsArePassedOver) {
  for (const char* statement :
       {".novel", ".novel 3", ".novel a, 1.5", ".novel \"text\"", ".novel(a)", ".novel .b32",
        ".visible .novel x[2];", ".weak .novel x { a; { b; } }", ".target sm_90, novel",
        ".file 1 \"a.cu\", 1700000000, 12", "// .visible .en"}) {
    EXPECT_EQ(read_ptx(cat(kPtx, statement)).kernels.size(), 2) << statement;
    EXPECT_EQ(read_ptx(cat(kPtx, statement, "\n.entry last() {}")).kernels.size(), 3) << statement;
  }
  for (const char* cut : {".visible .nov", ".novel a,", ".novel { a;", ".novel \"te"})
    EXPECT_TRUE(refused([&] { read_ptx(cat(kPtx, cut)); }, Status::BadImage)) << cut;
}

TEST(Ptx, ATypeThatPointsToItselfIsDamage) {
  const std::string text =
      cat(kPtx, ".section .debug_abbrev { .b8 1,17,1,0,0, 2,15,0,73,19,0,0, 0 }",
          ".section .debug_info { .b32 14 .b8 2,0 .b32 .debug_abbrev .b8 8,1,2 .b32 12 .b8 0 }");
  EXPECT_TRUE(refused([&] { describe(read_ptx(text)); }, Status::BadImage, {"defined by itself"}));
}

TEST(Ptx, DamagedDebugDataIsRefused) {
  const std::string text = cat(kPtx, ".section .debug_abbrev { .b8 1,17,1,0,0,0 }",
                               ".section .debug_info { .b32 12 .b8 2,0 .b32 .debug_abbrev .b8 8,1,9,9,9,9 }");
  EXPECT_TRUE(refused([&] { describe(read_ptx(text)); }, Status::BadImage, {"debug data"}));
}

}  // namespace
}  // namespace cubind
