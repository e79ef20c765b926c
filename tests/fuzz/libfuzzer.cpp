// libFuzzer's entry points. CUBIND_FUZZ names the harness, and CUBIND_FUZZ_SEEDS a folder for its seeds.

#include <cstdio>
#include <cstdlib>

#include "harness.h"
#include "platform/files.h"

using namespace cubind;

namespace {

const fuzz::Harness* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const std::string name = environment_variable("CUBIND_FUZZ").value_or("");
  std::vector<std::string> names;
  for (const fuzz::Harness* harness : fuzz::kHarnesses) {
    names.emplace_back(harness->name);
    if (harness->name == name) chosen = harness;
  }
  if (chosen == nullptr) {
    std::fprintf(stderr, "No harness is called '%s'.%s\n", name.c_str(), suggest(name, names).c_str());
    std::exit(2);
  }
  // Compiled now, so that the first input is not charged with the compiler's time.
  fuzz::sample_interface();
  if (const auto folder = environment_variable("CUBIND_FUZZ_SEEDS")) {
    int number = 0;
    for (const Bytes& seed : chosen->seeds()) write_file(cat(*folder, "/seed-", number++), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::accepted([&] { chosen->run(std::as_bytes(std::span(data, size))); });
  return 0;
}
