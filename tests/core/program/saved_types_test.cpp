#include "program/digest.h"
#include "program/program_format.h"
#include "support/compiling.h"
#include "types/builtin.h"

namespace cubind {
namespace {

class Format : public Compiling {
 protected:
  Bytes saved() {
    return serialize(*compile({.text = R"(
        enum class Mode : short { Low = -2 };
        struct alignas(32) Node { Node* next; const float4* v[2]; Mode mode; union { int bits : 3; char c; }; };
        __constant__ Node head; template <class T> __global__ void k(T n) {})",
                               .names = {"k<Node>"}},
                              {{"compute_90"}}));
  }
};

TEST_F(Format, TypesSurviveARoundTrip) {
  program = deserialize(saved());
  const Interface& interface = *program->images.at(0).interface;
  const Type& node = find_type(interface, "Node");
  EXPECT_EQ(layout(node), "32/32: next@0 v@8 mode@24 bits@28.0:3 c@28");
  EXPECT_EQ(node.fields[0].type->element, &node);
  EXPECT_EQ(spell(*node.fields[1].type), "const float4*[2]");
  EXPECT_EQ(node.fields[1].type->element->element, find_builtin("float4"));
  EXPECT_EQ(node.fields[2].type->enumerators.at(0).value, -2);
  EXPECT_EQ(node.fields[4].choices, (std::vector<Choice>{{0, 1}}));
  EXPECT_EQ(global(interface, "head").type, &node);
  EXPECT_EQ(parameters(interface, "k<Node>"), "Node n");
}

TEST_F(Format, AnyChangedOrMissingByteIsRefused) {
  const Bytes whole = saved();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    Bytes changed = whole;
    changed[at] ^= std::byte{1};
    const bool is_version = at >= 8 && at < 12;
    ASSERT_TRUE(refused([&] { deserialize(changed); }, is_version ? Status::Unsupported : Status::BadImage))
        << at;
    ASSERT_TRUE(refused([&] { deserialize(ByteView(whole).first(at)); }, Status::BadImage)) << at;
  }
}

TEST_F(Format, ContentsAreCheckedEvenUnderARightChecksum) {
  constexpr std::size_t kChecksumAt = 12;
  constexpr std::size_t kBodyAt = 28;
  const Bytes whole = saved();
  for (std::size_t at = kBodyAt; at < whole.size(); ++at) {
    for (const int value : {0, 1, 2, 5, 127, 255}) {
      Bytes changed = whole;
      changed[at] = static_cast<std::byte>(value);
      store(&changed[kChecksumAt], checksum_of(ByteView(changed).subspan(kBodyAt)));
      try {
        program = deserialize(changed);
      } catch (const Error& error) {
        ASSERT_EQ(error.status(), Status::BadImage) << error.what();
        continue;
      }
      for (const NamedType& named : program->images[0].interface->types) {
        describe_layout(*named.type);
        for (const Field& field : named.type->fields) ASSERT_LT(field.offset, named.type->size);
      }
    }
  }
}

}  // namespace
}  // namespace cubind
