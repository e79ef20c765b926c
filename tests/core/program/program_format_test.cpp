#include "program/program_format.h"

#include "program/targets.h"
#include "support/compiling.h"

namespace cubind {
namespace {

constexpr std::size_t kVersionAt = 8;

/// One kernel with one parameter of 32 bytes. The image is for the host, so nothing is compared with its
/// code.
Bytes saved_with(const std::vector<ByteRange>& stored) {
  auto interface = std::make_shared<Interface>();
  KernelInfo& kernel = interface->kernels.emplace_back();
  kernel.may_store_globals = false;
  kernel.parameters.push_back({.size = 32, .stored = stored});
  return serialize({.images = {{std::string(kHostTarget), ImageFormat::HostLibrary, Bytes(1), interface}}});
}

TEST(ProgramFormat, AFormat1FileLoadsWholeAndWhatItsKernelsStoreStaysUnknown) {
  const Bytes old = read_file(CUBIND_COMPAT_DIR "/0.1.0/saved.program");
  ASSERT_EQ(load<std::uint32_t>(&old[kVersionAt]), 1);
  const auto first = deserialize(old);
  for (const auto& program : {first, deserialize(serialize(*first))}) {
    ASSERT_FALSE(program->images.empty());
    for (const Image& image : program->images) {
      const Interface& interface = *image.interface;
      EXPECT_EQ(parameters(interface, "total"), "float* out, const sim::Row* row");
      EXPECT_EQ(layout(find_type(interface, "sim::Row")), "24/8: n@0 data@8 next@16");
      EXPECT_EQ(global(interface, "sim::params").space, Space::Constant);
      EXPECT_TRUE(kernel(interface, "reverse<int>").uses_dynamic_shared);
      for (const KernelInfo& each : interface.kernels) {
        EXPECT_TRUE(each.may_store_globals);
        for (const Parameter& parameter : each.parameters) EXPECT_TRUE(parameter.may_be_stored(0));
      }
    }
  }
}

TEST(ProgramFormat, Format2KeepsWhichBytesAKernelStores) {
  const Bytes saved = saved_with({{1, 9}, {31, 32}});
  EXPECT_EQ(load<std::uint32_t>(&saved[kVersionAt]), 2);
  const auto program = deserialize(saved);
  const KernelInfo& kernel = program->images[0].interface->kernels.at(0);
  EXPECT_FALSE(kernel.may_store_globals);
  for (std::uint64_t offset = 0; offset <= 24; ++offset)
    EXPECT_EQ(kernel.parameters[0].may_be_stored(offset), offset < 9 || offset == 24) << offset;
}

TEST(ProgramFormat, StoredBytesThatAreEmptyOutOfOrderOrOutsideTheParameterAreDamage) {
  for (const std::vector<ByteRange>& ranges :
       {std::vector<ByteRange>{{8, 8}}, {{8, 16}, {0, 4}}, {{8, 4}}, {{24, 33}}, {{40, 48}}}) {
    EXPECT_TRUE(refused([&] { deserialize(saved_with(ranges)); }, Status::BadImage, {"damaged"}));
  }
}

TEST(ProgramFormat, ANewerFormatIsRefusedWithBothVersionsNamed) {
  Bytes saved = saved_with({});
  store<std::uint32_t>(&saved[kVersionAt], 3);
  EXPECT_TRUE(refused([&] { deserialize(saved); }, Status::Unsupported, {"format 3", "format 2"}));
}

}  // namespace
}  // namespace cubind
