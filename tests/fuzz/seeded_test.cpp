// Runs each harness on its seeds, on the inputs that once broke it, and on a fixed series of mutations.

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "harness.h"
#include "platform/files.h"
#include "platform/folders.h"

namespace cubind::fuzz {
namespace {

/// Uses no distribution, since those differ between standard libraries.
class Mutator {  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
 public:
  Bytes mutated(const std::vector<Bytes>& inputs) {
    Bytes bytes = inputs[below(inputs.size())];
    do {
      if (!bytes.empty()) change(bytes, inputs[below(inputs.size())]);
    } while (below(2) == 0);
    return bytes;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  void change(Bytes& bytes, ByteView other) {
    constexpr std::array<std::uint8_t, 8> kEdges = {0, 1, 2, '0', '9', 0x7f, 0x80, 0xff};
    const std::size_t at = below(bytes.size());
    const std::size_t length = std::min(1 + below(8), bytes.size() - at);
    switch (below(8)) {
      case 0:
        return bytes.resize(at);
      case 1:
        bytes.erase(bytes.begin() + at, bytes.begin() + at + length);
        return;
      case 2:
        other = other.subspan(below(other.size() + 1));
        bytes.insert(bytes.begin() + at, other.begin(), other.begin() + std::min(length, other.size()));
        return;
      case 3:
        std::fill_n(&bytes[at], length, std::byte{kEdges[below(kEdges.size())]});
        return;
      case 4:
        bytes[at] = std::byte{kEdges[below(kEdges.size())]};
        return;
      default:
        bytes[at] ^= std::byte{1} << below(8);
    }
  }

  std::minstd_rand random_;
};

class Fuzzing : public testing::TestWithParam<const Harness*> {};

TEST_P(Fuzzing, EveryInputIsAcceptedOrRefused) {
  constexpr int kMutations = 4000;
  const Harness& harness = *GetParam();
  ASSERT_TRUE(is_folder("tests/fuzz/inputs")) << "run this from the project's root";
  std::vector<Bytes> inputs = harness.seeds();
  const std::string folder = cat("tests/fuzz/inputs/", harness.name, "/");
  for (const std::string& name : list_folder(folder)) inputs.push_back(read_file(folder + name));

  Mutator mutator;
  int passed = 0;
  for (std::size_t i = 0; i < inputs.size() + kMutations; ++i) {
    const Bytes input = i < inputs.size() ? inputs[i] : mutator.mutated(inputs);
    ASSERT_NO_THROW(passed += accepted([&] { harness.run(input); })) << "input " << i;
  }
  // A harness whose inputs are all turned away at the door tests nothing.
  EXPECT_GT(passed, kMutations / 100);
  EXPECT_LT(passed, kMutations);
}

INSTANTIATE_TEST_SUITE_P(, Fuzzing, testing::ValuesIn(kHarnesses),
                         [](const auto& test) { return std::string(test.param->name); });

}  // namespace
}  // namespace cubind::fuzz
