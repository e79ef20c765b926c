// The data-flow pass on PTX that no compiler at hand writes. tests/core/program tries it on real CUDA.

#include <gtest/gtest.h>

#include "reflect/describe.h"

namespace cubind {
namespace {

constexpr std::string_view kHeader = ".version 8.4\n.target sm_90\n.address_size 64\n";

/// What a kernel can store that has its parameters p and q in %p and %q: "p", "q" or "globals".
std::string stored_by(std::string_view body, std::string_view before = "") {
  const auto interface = describe(read_ptx(cat(kHeader, ".global .u64 g;\n", before, R"(
      .entry k(.param .u64 p, .param .u64 q) { .reg .b64 %p, %q, %rd<9>; .reg .b32 %r<9>;
      ld.param.u64 %p, [p]; ld.param.u64 %q, [q];)",
                                               body, "}")));
  const KernelInfo& kernel = interface->kernels[find_kernel(*interface, "k")];
  std::vector<std::string> names;
  if (kernel.parameters[0].may_be_stored(0)) names.emplace_back("p");
  if (kernel.parameters[1].may_be_stored(0)) names.emplace_back("q");
  if (kernel.may_store_globals) names.emplace_back("globals");
  return join(names, " ");
}

TEST(DataFlow, AnUnknownInstructionStoresAllItsOperands) {
  EXPECT_EQ(stored_by("novel.b64 %rd1, %p;"), "p");
  EXPECT_EQ(stored_by("novel.b64 [%q+8], {%r1, %r2};"), "q");
  EXPECT_EQ(stored_by("novel g;"), "globals");
  EXPECT_EQ(stored_by("st.global.u64 [%q + 2 * 4], 0;"), "q");
  EXPECT_EQ(stored_by(".local .u64 l; st.local.u64 [l], %p; novel [l];"), "p");
}

TEST(DataFlow, AnUnknownInstructionMayRedirectALocalAddress) {
  const std::string_view start = ".local .u64 l; cvta.local.u64 %rd1, l;";
  EXPECT_EQ(stored_by(cat(start, "st.u64 [%rd1], %p;")), "");
  EXPECT_EQ(stored_by(cat(start, "novel %rd1; st.u64 [%rd1], %p;")), "p");
}

TEST(DataFlow, ABodyThatCannotBeReadLeavesEveryAnswerUnknown) {
  for (const char* body : {".novel 1\n ret;", "@", ".reg ,;", "mov.b64 %rd1, {%r1; }"})
    EXPECT_EQ(stored_by(body), "p q globals") << body;
}

TEST(DataFlow, LabelsGuardsAndLocationsHideNoStore) {
  EXPECT_EQ(stored_by(".loc 1 2 3\n st.global.u64 [%q], %p;"), "p");
  EXPECT_EQ(stored_by(".loc 1 2 3, function_name $L+4, inlined_at 1 5 6\n $A: @!%r1 st.u64 [%q], %p;"), "p");
  EXPECT_EQ(stored_by("st.global.L2::cache_hint.u64 [%q+-8], %p, %rd1;"), "p");
}

TEST(DataFlow, AnInnerScopeHidesANameOnlyUntilItCloses) {
  EXPECT_EQ(stored_by("{ .reg .b64 g; mov.u64 g, 0; st.u64 [%q], g; }"), "");
  EXPECT_EQ(stored_by("{ .reg .b64 g; } mov.u64 %rd1, g; st.u64 [%q], %rd1;"), "globals");
}

TEST(DataFlow, AValueCanFlowAgainstTheOrderOfTheText) {
  EXPECT_EQ(stored_by("$A: st.u64 [%q], %rd2; mov.u64 %rd2, %rd1; mov.u64 %rd1, %p; bra $A;"), "p");
}

TEST(DataFlow, EachByteOfALocalVariableIsFollowedByItself) {
  const std::string_view start = ".local .b8 l[24]; mov.u64 %rd1, l; st.local.v2.u64 [%rd1], {%p, %q};";
  EXPECT_EQ(stored_by(cat(start, "ld.local.u8 %r1, [l+15]; st.u8 [%p], %r1;")), "q");
  EXPECT_EQ(
      stored_by(cat(start, "add.s64 %rd2, %rd1, 16; ld.local.u64 %rd3, [%rd2+-16]; st.u64 [%q], %rd3;")),
      "p");
  EXPECT_EQ(stored_by(cat(start, "ld.local.u64 %rd3, [l+16]; st.u64 [%q], %rd3;")), "");
}

TEST(DataFlow, ALocalVariableWhoseAddressIsLostCountsAsStored) {
  const std::string_view start = ".local .u64 l; cvta.local.u64 %rd1, l; st.u64 [%rd1], %p;";
  EXPECT_EQ(stored_by(cat(start, "st.u64 [%q], %rd1;")), "p");
  EXPECT_EQ(stored_by(cat(start, "selp.b64 %rd2, %rd1, %q, %r1;")), "p");
  EXPECT_EQ(stored_by(cat(start, "mov.b64 {%r1, %r2}, %rd1;")), "p");
}

TEST(DataFlow, AnIndexFromMemoryThatWasNeverSetMayBeAnything) {
  EXPECT_EQ(stored_by(R"(.local .u64 l, unset; st.local.u64 [l], %p; ld.local.u64 %rd1, [unset];
      and.b64 %rd2, %rd1, 0; add.s64 %rd3, l, %rd2; ld.local.u64 %rd4, [%rd3]; st.u64 [%q], %rd4;)"),
            "p");
}

TEST(DataFlow, ArgumentsAndResultsInRegistersAreFollowed) {
  const std::string_view before =
      ".func (.reg .b64 r) second(.reg .b64 a, .reg .b64 b) { mov.b64 r, b; ret; }";
  EXPECT_EQ(stored_by("call (%rd1), second, (%p, %q); st.u64 [g], %rd1;", before), "q");
}

TEST(DataFlow, WithoutTypesTheSubtrahendMayBeANumber) {
  EXPECT_EQ(stored_by("sub.s64 %rd1, %p, %q; st.u64 [g], %rd1;"), "p q");
}

TEST(DataFlow, AnUndefinedFunctionMayStoreItsArgumentsSharedMemoryAndGlobals) {
  const std::string_view before = ".extern .func f(.param .b64 a); .shared .u64 s;";
  const std::string_view call = "{ .param .b64 a; st.param.b64 [a], %p; call f, (a); }";
  EXPECT_EQ(stored_by(call, before), "p globals");
  EXPECT_EQ(stored_by(cat("st.shared.u64 [s], %q;", call), before), "p q globals");
}

TEST(DataFlow, AnInitialiserThatHoldsAGlobalsAddressCountsForEveryKernel) {
  EXPECT_EQ(stored_by("", ".global .u64 h = generic(g)+4;"), "globals");
  EXPECT_EQ(stored_by("", ".global .u8 h[8] = {0xFF(generic(g)), 0xFF00(generic(g))};"), "globals");
  EXPECT_EQ(stored_by("", ".func f() { ret; } .global .u64 h[2] = {0, f};"), "");
}

TEST(DataFlow, ALongChainOfCallsNeedsNoDeepStack) {
  constexpr int kDepth = 20000;
  const std::string_view start = "(.param .b64 a) { .reg .b64 %x; ld.param.b64 %x, [a];";
  std::string chain = cat(".func f0", start, "st.u64 [g], %x; }\n");
  for (int i = 1; i <= kDepth; ++i)
    chain += cat(".func f", i, start, ".param .b64 b; st.param.b64 [b], %x; call f", i - 1, ", (b); }\n");
  EXPECT_EQ(stored_by(cat(".param .b64 a; st.param.b64 [a], %q; call f", kDepth, ", (a);"), chain), "q");
}

TEST(DataFlow, KernelsThatShareTooMuchCodeAreLeftUnknown) {
  std::string text = cat(kHeader, ".func big() {", std::string(1 << 20, ' '), "}");
  for (int i = 100; i < 200; ++i) text += cat(".entry k", i, "(.param .u64 p) { call big; }");
  const auto interface = describe(read_ptx(text));
  EXPECT_FALSE(interface->kernels.front().parameters[0].may_be_stored(0));
  EXPECT_TRUE(interface->kernels.back().parameters[0].may_be_stored(0));
}

}  // namespace
}  // namespace cubind
