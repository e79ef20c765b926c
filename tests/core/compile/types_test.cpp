// Expected layouts follow the Itanium C++ ABI and the CUDA programming guide's table of alignments.

#include "compile/cuda/nvrtc.h"
#include "program/program_format.h"
#include "support/compiling.h"
#include "types/builtin.h"

namespace cubind {
namespace {

using Types = Compiling;

TEST_F(Types, ScalarsAndVectorsAreTheSharedBuiltins) {
  const std::vector<std::string> names = {"bool",          "char",
                                          "signed char",   "unsigned char",
                                          "short",         "unsigned short",
                                          "int",           "unsigned int",
                                          "long",          "unsigned long",
                                          "long long",     "unsigned long long",
                                          "__int128",      "unsigned __int128",
                                          "float",         "double",
                                          "__half",        "__nv_bfloat16",
                                          "__nv_fp8_e4m3", "__nv_fp8_e5m2",
                                          "__half2",       "__nv_bfloat162",
                                          "char3",         "uint2",
                                          "float4",        "double2",
                                          "dim3"};
  const Interface& interface =
      reflect({.text = cat("#include <cuda_fp8.h>\n__global__ void values(", join(names),
                           ") {}\n__global__ void pointers(", join(names, "*, "), "*) {}")});
  for (std::size_t i = 0; i < names.size(); ++i) {
    EXPECT_EQ(kernel(interface, "values").parameters.at(i).type, find_builtin(names[i])) << names[i];
    EXPECT_EQ(kernel(interface, "pointers").parameters.at(i).type->element, find_builtin(names[i]))
        << names[i];
  }
}

TEST_F(Types, LibraryComplexIsBuiltinButALookalikeIsNot) {
  const Interface& interface = reflect({.text = R"(
      #include <cuda/std/complex>
      namespace my { struct float4 { float x, y, z, w; }; template <class T> struct complex { T re, im; }; }
      __global__ void k(cuda::std::complex<float>, cuda::std::complex<double>*, my::float4*, my::complex<float>) {})"});
  const std::vector<Parameter>& taken = kernel(interface, "k").parameters;
  EXPECT_EQ(taken[0].type, find_builtin("complex<float>"));
  EXPECT_EQ(taken[1].type->element, find_builtin("complex<double>"));
  EXPECT_EQ(layout(*taken[2].type->element), "16/4: x@0 y@4 z@8 w@12");
  EXPECT_EQ(layout(*taken[3].type), "8/4: re@0 im@4");
  for (const GlobalInfo& librarys : interface.globals) EXPECT_FALSE(librarys.listed) << librarys.name;
}

TEST_F(Types, PointersKeepTheirConstAndDepth) {
  const Interface& interface = reflect({.text = R"(
      typedef const float Row[4]; struct Unknown;
      __global__ void k(const int* __restrict__ a, int* const* b, Row* c, void** d, const double& e, Unknown* f,
                        float (*g)(int), const int h) {})"});
  EXPECT_EQ(parameters(interface, "k"),
            "const int* a, int* const* b, const float (*)[4] c, void** d, "
            "const double* e, Unknown* f, function* g, int h");
  EXPECT_EQ(kernel(interface, "k").parameters[5].type->element->kind, Kind::Opaque);
  EXPECT_EQ(kernel(interface, "k").parameters[6].type->element->kind, Kind::Opaque);
}

TEST_F(Types, GlobalsHaveSpaceConstnessAndShape) {
  const Interface& interface = reflect({.text = R"(
      namespace sim { __constant__ short grid[2][3][5]; }
      __managed__ float* managed; static __device__ const int fixed[2] = {1, 2};
      namespace { __device__ double hidden; }
      template <class T> __device__ T each;)",
                                        .names = {"each<char>"}});
  EXPECT_EQ(spell(*global(interface, "sim::grid").type), "short[2][3][5]");
  EXPECT_EQ(global(interface, "sim::grid").space, Space::Constant);
  EXPECT_EQ(global(interface, "managed").space, Space::Managed);
  EXPECT_TRUE(global(interface, "fixed").is_const);
  EXPECT_FALSE(global(interface, "hidden").is_const);
  EXPECT_EQ(global(interface, "each<char>").size, 1);
}

TEST_F(Types, EnumsHaveTheirUnderlyingTypeAndValues) {
  const Interface& interface = reflect({.text = R"(
      namespace n { enum class Small : unsigned char { A, B = 200 }; }
      enum class Signed : short { Low = -2 }; enum class Positive : signed char { One = 1 };
      enum Huge : unsigned long long { Top = ~0ull };
      __global__ void k(n::Small, Signed*, Positive, Huge) {})"});
  const Type& small = find_type(interface, "n::Small");
  EXPECT_EQ(small.scalar, Scalar::U8);
  EXPECT_EQ(cat(small.enumerators.at(1).name, small.enumerators[1].value), "B200");
  EXPECT_EQ(find_type(interface, "Signed").enumerators.at(0).value, -2);
  EXPECT_EQ(find_type(interface, "Positive").scalar, Scalar::I8);
  EXPECT_EQ(find_type(interface, "Huge").scalar, Scalar::U64);
}

TEST_F(Types, StructsHaveExactOffsetsAndAlignments) {
  const Interface& interface = reflect({.text = R"(
      struct Mixed { char tag; float4 v; double w; };
      struct __attribute__((packed)) Packed { int a, b; };
      struct __attribute__((packed)) Tight { char c; int i; unsigned long long wide : 60; };
      struct alignas(64) Over { char c; int : 0; int : 3; int bits : 2; };
      template <class T> struct Box { struct alignas(8) { T a, b; } inner; };
      __global__ void k(Mixed, Packed*, Tight*, Over*, Box<int>*) {})"});
  EXPECT_EQ(layout(find_type(interface, "Mixed")), "48/16: tag@0 v@16 w@32");
  EXPECT_EQ(layout(find_type(interface, "Packed")), "8/1: a@0 b@4");
  EXPECT_EQ(layout(find_type(interface, "Tight")), "13/1: c@0 i@1 wide@5.0:60");
  EXPECT_EQ(layout(find_type(interface, "Over")), "64/64: c@0 bits@4.3:2");
  EXPECT_EQ(layout(*find_type(interface, "Box<int>").fields.at(0).type), "8/8: a@0 b@4");
}

TEST_F(Types, BasesAndAnonymousMembersAreFlattened) {
  const Interface& interface = reflect({.text = R"(
      struct Empty {}; struct Base { int x; char c; __device__ Base() {} };
      struct Derived : Empty, Base { char x; union { float f; struct { short s, t; }; }; };
      union Either { int i; double d; };
      __global__ void k(Derived*, Either) {})"});
  const Type& derived = find_type(interface, "Derived");
  EXPECT_EQ(layout(derived), "12/4: Base::x@0 c@4 x@5 f@8 s@8 t@10");
  EXPECT_TRUE(derived.fields.at(2).choices.empty());
  EXPECT_EQ(derived.fields.at(3).choices, (std::vector<Choice>{{0, 0}}));
  EXPECT_EQ(derived.fields.at(5).choices, (std::vector<Choice>{{0, 1}}));
  EXPECT_EQ(find_type(interface, "Either").fields.at(1).choices, (std::vector<Choice>{{0, 1}}));
}

TEST_F(Types, ClassesWithVirtualTablesAreNotPlainData) {
  const Interface& interface = reflect({.text = R"(
      struct Shape { __device__ virtual float area() = 0; };
      struct Square : Shape { float side; __device__ float area() override { return side; } };
      struct Plain { int a; }; struct Shared : virtual Plain {}; struct Holder { Square squares[2]; };
      __global__ void k(Shape*, Square*, Shared*, Holder*) {})"});
  for (const Parameter& parameter : kernel(interface, "k").parameters) {
    EXPECT_EQ(parameter.type->element->kind, Kind::Opaque) << spell(*parameter.type);
  }
}

TEST_F(Types, PointedToStructsAreCompletedToAnyDepth) {
  const Interface& interface = reflect({.text = R"(
      template <class T> struct To { T* next; };
      namespace { struct Node { Node (*pair)[2]; double v; }; }
      class Owner { template <int> struct alignas(32) Secret { Node* node; }; Secret<0>* secret; };
      namespace deep { extern "C" __global__ void k(To<To<To<Owner>>>* p) {} })"});
  const Type* type = kernel(interface, "k").parameters.at(0).type->element;
  for (int level = 0; level < 4; ++level) type = type->fields.at(0).type->element;
  EXPECT_EQ(layout(*type), "32/32: node@0");
  const Type& node = *type->fields[0].type->element;
  EXPECT_EQ(layout(node), "16/8: pair@0 v@8");
  EXPECT_EQ(node.fields[0].type->element->element, &node);
  EXPECT_EQ(node.fields[0].type->element->size, 32);
}

TEST_F(Types, AValidProgramCompilesWhateverTheProbeMeets) {
  const Interface& interface = reflect({.text = R"(
      template <class T> struct Never { static_assert(sizeof(T) == 0, "not to be completed"); };
      template <int N> struct Endless { Endless<N + 1>* next; };
      struct step { alignas(16) int i; };
      __global__ void step(struct step*, Never<int>*, Endless<0>*) {})"});
  const std::vector<Parameter>& taken = kernel(interface, "step").parameters;
  EXPECT_EQ(layout(*taken[0].type->element), "16/16: i@0");
  EXPECT_EQ(taken[1].type->element->kind, Kind::Opaque);
  EXPECT_EQ(layout(*taken[2].type->element), "8/8: next@0");
  const char* hostile = "struct S { int i; }; __global__ void k(S s) {}\n#define _T 1 +\n// no line end \\";
  EXPECT_EQ(layout(find_type(reflect({.text = hostile}), "S")), "4/4: i@0");
}

TEST_F(Types, NamesakesAndTypedefsAreFound) {
  const Interface& interface = reflect({.text = R"(
      namespace a { struct P { int i; }; } namespace b { struct P { double d; }; using real = float; }
      typedef struct { char c; } Foo; using real = double; struct Unused { short s[3]; };
      __global__ void k(a::P*, b::P*, Foo*, real) {})",
                                        .types = {"Unused", "b::real", "Foo[2]"}});
  EXPECT_EQ(layout(find_type(interface, "a::P")), "4/4: i@0");
  EXPECT_EQ(layout(find_type(interface, "b::P")), "8/8: d@0");
  EXPECT_EQ(layout(find_type(interface, "Foo")), "1/1: c@0");
  EXPECT_EQ(layout(find_type(interface, "Unused")), "6/2: s@0");
  EXPECT_EQ(&find_type(interface, "real"), find_builtin("double"));
  EXPECT_EQ(&find_type(interface, "b::real"), find_builtin("float"));
  EXPECT_TRUE(refused([&] { reflect({.types = {"Missing"}}); }, Status::CompileFailed,
                      {"'Missing' in cubind_source.types"}));
}

TEST_F(Types, KernelsOfEveryLinkageAreTyped) {
  const Interface& interface = reflect({.text = R"(
      extern __shared__ float tile[];
      __device__ __noinline__ float first() { return tile[0]; }
      static __global__ void internal(float* a) { *a = first(); }
      namespace { __global__ void unnamed(int b) { static int calls; printf("%d", ++calls); } }
      extern "C" __global__ void c_name(char c) {}
      __global__ void add(int d) {} __global__ void add(float e) {}
      typedef double wide; template <class T, int N = 2> __global__ void scale(T f) {})",
                                        .names = {"scale<wide>"}});
  EXPECT_EQ(parameters(interface, "internal"), "float* a");
  EXPECT_EQ(parameters(interface, "unnamed"), "int b");
  EXPECT_EQ(parameters(interface, "c_name(char)"), "char c");
  EXPECT_EQ(parameters(interface, "add(float)"), "float e");
  EXPECT_EQ(parameters(interface, "scale<wide>"), "double f");
  EXPECT_EQ(parameters(interface, "scale<double, 2>"), "double f");
  EXPECT_TRUE(kernel(interface, "internal").uses_dynamic_shared);
  EXPECT_FALSE(kernel(interface, "unnamed").uses_dynamic_shared);
  EXPECT_EQ(interface.kernels.size(), 6);
  for (const GlobalInfo& compilers : interface.globals) EXPECT_FALSE(compilers.listed) << compilers.name;
}

TEST_F(Types, AUsersNamesAreListedEvenIfTheyLookReserved) {
  const Interface& interface = reflect({.text = R"(
      template <class T> struct S { T t; }; __device__ int __count; __global__ void __step(S<int>* s) {})"});
  EXPECT_TRUE(global(interface, "__count").listed);
  EXPECT_TRUE(kernel(interface, "__step").listed);
  EXPECT_EQ(layout(find_type(interface, "S<int>")), "4/4: t@0");
}

TEST_F(Types, DebugSettingsDoNotChangeThem) {
  const char* text = "struct S { int a;\n#ifdef __CUDACC_DEBUG__\nint b;\n#endif\n}; __device__ S s;";
  EXPECT_EQ(layout(find_type(reflect({.text = text, .options = {"-lineinfo", "-dopt=on"}}), "S")),
            "4/4: a@0");
  EXPECT_EQ(layout(find_type(reflect({.text = text, .options = {"-G"}}), "S")), "8/4: a@0 b@4");
}

TEST_F(Types, OrdinaryProgramsTakeOneCompileForTheirTypes) {
  const std::uint64_t before = compiler_runs();
  reflect({.text = R"(
      namespace sim { enum class Mode { A }; struct Leaf { Mode mode; float4* v; }; }
      typedef struct { sim::Leaf* leaf; } Branch;
      struct __align__(16) Root { struct Part { Branch* branch; } part; };
      __constant__ Root root; extern "C" __global__ void k(Root* r, int n) {})"});
  EXPECT_EQ(compiler_runs() - before, 2);
}

TEST_F(Types, TextureObjectsAreNotIntegers) {
  reflect({.text = R"(
      typedef const cudaTextureObject_t Image;
      struct Scene { Image sky; cudaTextureObject_t faces[6]; unsigned long long seed; };
      __constant__ cudaTextureObject_t noise;
      __global__ void k(cudaTextureObject_t t, Image* all, Scene scene) {})"});
  const std::shared_ptr<const Program> saved = deserialize(serialize(*program));
  const Interface& interface = *saved->images[0].interface;
  const std::vector<Parameter>& given = kernel(interface, "k").parameters;
  EXPECT_EQ(global(interface, "noise").type, &texture_type());
  EXPECT_EQ(given[0].type, &texture_type());
  EXPECT_EQ(given[1].type->element, &texture_type());
  EXPECT_EQ(given[2].type->fields[0].type, &texture_type());
  EXPECT_EQ(given[2].type->fields[1].type->element, &texture_type());
  EXPECT_EQ(given[2].type->fields[2].type->kind, Kind::Scalar);
}

using LongChains = Compiling;

TEST_F(LongChains, AreRefusedByTheLimitThatTheyPass) {
  for (const int depth : {200, 2000}) {
    const Source pointers{.text = cat("__device__ int", std::string(depth, '*'), " deep;")};
    EXPECT_TRUE(refused([&] { reflect(pointers); }, Status::Unsupported, {"more than 128 deep"})) << depth;
  }
  Source typedefs{.text = "typedef int T0;"};
  for (int i = 0; i < 1100; ++i) typedefs.text += cat("typedef T", i, " T", i + 1, ";");
  typedefs.text += "__device__ T1100 deep;";
  EXPECT_TRUE(refused([&] { reflect(typedefs); }, Status::Unsupported, {"more than 1024 typedefs"}));
}

}  // namespace
}  // namespace cubind
