#include "reflect/names.h"

#include "reflect/contents.h"
#include "support/refusal.h"
#include "types/builtin.h"

namespace cubind {
namespace {

Interface interface_of(std::initializer_list<const char*> kernels,
                       std::initializer_list<const char*> globals) {
  ImageContents contents;
  for (const char* symbol : kernels) contents.add_kernel(symbol);
  for (const char* symbol : globals) contents.add_global(symbol, 4, Space::Device);
  return {.kernels = contents.kernels, .globals = contents.globals, .typed = true};
}

TEST(Names, SymbolsGiveCppNamesAndSignatures) {
  EXPECT_EQ(cpp_name("_ZN3sim4stepEPfi").name, "sim::step");
  EXPECT_EQ(cpp_name("_ZN3sim4stepEPfi").signature, "(float*, int)");
  EXPECT_EQ(cpp_name("_Z5scaleIfEvPT_S0_").name, "scale<float>");
  EXPECT_EQ(cpp_name("_Z1kIjLi3EEvPFviE").name, "k<unsigned int, 3>");
  EXPECT_EQ(cpp_name("_ZN3sim2dtE").name, "sim::dt");
  EXPECT_EQ(cpp_name("f").name, "f");  // As a mangled type, this would be `float`.
  EXPECT_EQ(cpp_name("_Znonsense").name, "_Znonsense");
}

TEST(Names, InternalScopesAreLeftOut) {
  EXPECT_EQ(
      cpp_name("_ZN33_INTERNAL_00000000_4_a_cu__Z3getv35_GLOBAL__N__00000000_4_a_cu__Z3getv4anonE").name,
      "anon");
  EXPECT_EQ(cpp_name("__nv_static_5__abcd__ZN3sim2dtE").name, "sim::dt");
}

TEST(Names, TheCompilersAndToolkitsSymbolsAreNotListed) {
  const Interface interface = interface_of(
      {}, {"$str", "__unnamed_1", "_ZZ1kvE5calls", "_ZTV1V", "_ZN6thrust3seqE", "count", "_ZN4cuda1xE"});
  std::vector<std::string> listed;
  for (const GlobalInfo& global : interface.globals) {
    if (global.listed) listed.push_back(global.name);
  }
  EXPECT_EQ(join(listed), "count, cuda::x");
}

TEST(Lookup, KernelsAreFoundHoweverTheyAreSpelled) {
  const Interface interface = interface_of({"_Z3addPKfm", "_Z3addPii", "_Z1kIjLj3EEvv", "_Z3addPx"}, {});
  EXPECT_EQ(find_kernel(interface, "add(const float *, size_t)"), 0);
  EXPECT_EQ(find_kernel(interface, "::add(float const* __restrict__, unsigned long int)"), 0);
  EXPECT_EQ(find_kernel(interface, "add(int*, const int)"), 1);
  EXPECT_EQ(find_kernel(interface, "_Z3addPii"), 1);
  EXPECT_EQ(find_kernel(interface, "k< unsigned,3 >"), 2);
  EXPECT_EQ(find_kernel(interface, "add(int64_t*)"), 3);
  for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(find_kernel(interface, unique_kernel_name(interface, i)), i);
}

TEST(Lookup, AnOverloadedNameListsItsCandidates) {
  const Interface interface = interface_of({"_Z3addPf", "_Z3addPi"}, {});
  EXPECT_TRUE(
      refused([&] { find_kernel(interface, "add"); }, Status::NotFound, {"'add(float*)'", "'add(int*)'"}));
}

TEST(Lookup, AnUnknownNameListsNearOnes) {
  const Interface interface = interface_of({"_ZN3sim4stepEv"}, {"params", "$str"});
  EXPECT_TRUE(refused([&] { find_kernel(interface, "step"); }, Status::NotFound, {"'sim::step'"}));
  EXPECT_TRUE(
      refused([&] { find_kernel(interface, "scale<int>"); }, Status::NotFound, {"cubind_source.names"}));
  EXPECT_TRUE(refused([&] { find_global(interface, "parms"); }, Status::NotFound, {"'params'"}));
  EXPECT_TRUE(refused([&] { find_type(interface, "Foo"); }, Status::NotFound, {"cubind_source.types"}));
  for (const char* odd : {"", ")", ">>", "const", "a::"}) {
    EXPECT_TRUE(refused([&] { find_kernel(interface, odd); }, Status::NotFound));
    EXPECT_TRUE(refused([&] { find_type(interface, odd); }, Status::NotFound));
  }
}

TEST(Lookup, ATypeNeedsItsScopeOnlyIfItHasANamesake) {
  Interface interface;
  for (const char* name : {"a::P", "b::P", "a::Q"}) {
    interface.types.push_back({name, &interface.arena.add({.kind = Kind::Struct, .name = name})});
  }
  EXPECT_EQ(find_type(interface, "b :: P").name, "b::P");
  EXPECT_EQ(find_type(interface, "Q").name, "a::Q");
  EXPECT_EQ(&find_type(interface, "unsigned  int"), &scalar_type(Scalar::U32));
  EXPECT_TRUE(refused([&] { find_type(interface, "P"); }, Status::NotFound, {"'a::P' or 'b::P'"}));
}

}  // namespace
}  // namespace cubind
