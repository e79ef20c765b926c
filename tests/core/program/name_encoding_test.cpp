#include <array>

#include "compile/source/stage.h"
#include "program/digest.h"
#include "program/program_format.h"
#include "support/compiling.h"

namespace cubind {
namespace {

class NameEncoding : public Compiling {
 protected:
  static std::shared_ptr<const Program> named(const std::string& target) {
    return compile({.text = R"(
        enum Enum_name { enumerator_name };
        struct Struct_name { Enum_name field_name; };
        typedef Struct_name Typedef_name;
        __device__ Typedef_name global_name;
        __global__ void kernel_name(Struct_name parameter_name) { global_name = parameter_name; })",
                    .options = {"-G"}},
                   {{target}});
  }

  static std::string spoiled(ByteView bytes, const std::string& name) {
    return replace_all(std::string(as_text(bytes)), name, "\xe9" + name.substr(1));
  }

  static constexpr std::array kNames{"Enum_name",    "enumerator_name", "Struct_name", "field_name",
                                     "Typedef_name", "global_name",     "kernel_name", "parameter_name"};
};

TEST_F(NameEncoding, ACubinWithANameThatIsNotUtf8IsRefused) {
  const Bytes cubin = named("sm_90")->images[0].bytes;
  for (const char* name : kNames) {
    EXPECT_TRUE(refused([&] { import_images(as_bytes(spoiled(cubin, name))); }, Status::BadImage,
                        {"\\xe9", "not UTF-8"}))
        << name;
  }
}

TEST_F(NameEncoding, PtxWithANameThatIsNotUtf8IsRefused) {
  const Bytes ptx = named("compute_90")->images[0].bytes;
  for (const char* name : {"global_name", "kernel_name"})
    EXPECT_TRUE(
        refused([&] { import_images(as_bytes(spoiled(ptx, name))); }, Status::BadImage, {"not UTF-8"}));
}

TEST_F(NameEncoding, ASavedProgramWithANameThatIsNotUtf8IsRefusedEvenUnderARightChecksum) {
  constexpr std::size_t kChecksumAt = 12;
  constexpr std::size_t kBodyAt = 28;
  // Nothing is read from a host image, so the names are found only among the types.
  const Bytes whole = serialize(*named("host"));
  for (const char* name : kNames) {
    std::string changed = spoiled(whole, name);
    store(reinterpret_cast<std::byte*>(&changed[kChecksumAt]),
          checksum_of(as_bytes(changed).subspan(kBodyAt)));
    EXPECT_TRUE(refused([&] { deserialize(as_bytes(changed)); }, Status::BadImage, {"not UTF-8"})) << name;
  }
}

TEST_F(NameEncoding, PathsCommentsLiteralsAndLogsMayBeInLatin1) {
  const std::string file = write("d\xe9j\xe0 vu/caf\xe9.cu",
                                 "namespace { __device__ char text[] = \"\xe9\"; }\n"
                                 "__global__ void k() { int unused; text[0] = 1; }  // \xe9\n");
  program = deserialize(serialize(*compile({.path = file, .options = {"-G"}}, {{"sm_90", "compute_90"}})));
  for (const Image& image : program->images)
    EXPECT_EQ(global(*import_images(image.bytes)->images[0].interface, "text").type->kind, Kind::Array);
}

}  // namespace
}  // namespace cubind
