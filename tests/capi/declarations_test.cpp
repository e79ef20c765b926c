// What a program says of itself, with no device.
#include "fixture.h"

namespace capi_test {
namespace {

TEST(Declarations, KernelsComeBeforeGlobalsAndTypesWhichOutliveTheProgram) {
  const cubind_source source{.text =
                                 "struct Pair { int a, b; }; __constant__ Pair pair;"
                                 "__global__ void take(short n) {}"};
  const char* target = "sm_90";
  Handle program = make(cubind_program_compile, &source, &target, 1);
  uint32_t count = 0;
  ok(cubind_program_declaration_count(program, target, &count));
  ASSERT_EQ(count, 3U);

  cubind_declaration_info kernel{}, global{}, named{};
  EXPECT_EQ(make(cubind_program_declaration, program, target, 0, &kernel), 0U);
  const Handle global_type = make(cubind_program_declaration, program, target, 1, &global);
  make(cubind_program_declaration, program, target, 2, &named);
  EXPECT_TRUE(kernel.kind == CUBIND_DECLARATION_KERNEL && kernel.parameter_count == 1);
  EXPECT_TRUE(global.kind == CUBIND_DECLARATION_GLOBAL && global.space == CUBIND_SPACE_CONSTANT);
  EXPECT_TRUE(named.kind == CUBIND_DECLARATION_TYPE && named.bytes == 8);

  cubind_member_info parameter{};
  Handle none;
  EXPECT_EQ(make(cubind_program_parameter, program, target, 0, 0, &parameter), CUBIND_I16);
  EXPECT_STREQ(parameter.name, "n");
  EXPECT_TRUE(refused(cubind_program_parameter(program, target, 1, 0, &parameter, none.out()),
                      CUBIND_BAD_INDEX, {"'pair'", "no kernel"}));
  EXPECT_TRUE(
      refused(cubind_program_declaration_count(program, "sm_80", &count), CUBIND_NOT_FOUND, {"sm_90"}));

  program.release();
  cubind_type_info info{};
  ok(cubind_type_get_info(global_type, &info));
  EXPECT_STREQ(info.name, "Pair");
}

}  // namespace
}  // namespace capi_test
