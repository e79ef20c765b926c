// What holds for every function: handles, size fields, outputs and the last error.
#include <cstddef>
#include <cstring>
#include <thread>

#include "counter.h"
#include "fixture.h"

namespace capi_test {
namespace {

CAPI_SUITE(Conventions);

TEST_P(Conventions, TheDeviceIsListed) {
  cubind_device_info own{sizeof own};
  ok(cubind_device_get_info(device(), &own));
  uint32_t count = 0, matches = 0;
  ok(cubind_device_count(&count));
  for (uint32_t i = 0; i < count; ++i) {
    Handle listed = make(cubind_device_at, i);
    cubind_device_info info{sizeof info};
    ok(cubind_device_get_info(listed, &info));
    matches += std::strcmp(info.id, own.id) == 0;
  }
  EXPECT_EQ(matches, 1U);
  Handle beyond;
  EXPECT_TRUE(refused(cubind_device_at(count, beyond.out()), CUBIND_BAD_INDEX));
}

TEST_P(Conventions, AReleasedHandleStaysInvalidWhenItsSlotIsReused) {
  cubind_buffer stale = zeros(CUBIND_I32, 1);
  Handle next = zeros(CUBIND_I32, 1);
  cubind_buffer_info info{sizeof info};
  EXPECT_TRUE(refused(cubind_buffer_get_info(stale, &info), CUBIND_INVALID_HANDLE));
  EXPECT_TRUE(refused(cubind_release(stale), CUBIND_INVALID_HANDLE));
  EXPECT_TRUE(
      refused(launch(load(counter_source), "add", 1, {pointer_to(stale), one(1)}), CUBIND_INVALID_HANDLE));
  EXPECT_EQ(read<int32_t>(next), Ints{0});
}

TEST_P(Conventions, AHandleOfAnotherKindOrAnInventedOneIsRefused) {
  cubind_buffer_info info{sizeof info};
  for (cubind_handle handle :
       {device(), cubind_handle{0}, cubind_handle{CUBIND_F32}, cubind_handle{123456789},
        reinterpret_cast<cubind_handle>(&info), ~cubind_handle{0}}) {
    EXPECT_TRUE(refused(cubind_buffer_get_info(handle, &info), CUBIND_INVALID_HANDLE)) << handle;
  }
}

TEST_P(Conventions, ReleaseIgnoresZeroAndBuiltInTypes) {
  EXPECT_EQ(cubind_release(0), CUBIND_OK);
  EXPECT_EQ(cubind_release(CUBIND_F32), CUBIND_OK);
  EXPECT_EQ(info_of(zeros(CUBIND_F32, 3)).bytes, 12U);
}

TEST_P(Conventions, ARetainedHandleOutlivesTheFirst) {
  Handle copy = make(cubind_retain, upload(many(Ints{1, 2})));
  EXPECT_EQ(read<int32_t>(copy), (Ints{1, 2}));
}

TEST_P(Conventions, ANullPointerIsRefused) {
  Handle module = load(counter_source), buffer = zeros(CUBIND_I32, 1), result;
  Handle kernel = make(cubind_module_kernel, module, "add");
  cubind_launch_config config = threads(1);
  cubind_value no_data{CUBIND_I32};
  EXPECT_TRUE(refused(cubind_module_kernel(module, nullptr, result.out()), CUBIND_INVALID_ARGUMENT));
  EXPECT_TRUE(refused(cubind_module_kernel(module, "add", nullptr), CUBIND_INVALID_ARGUMENT));
  EXPECT_TRUE(refused(cubind_module_compile(device(), nullptr, result.out()), CUBIND_INVALID_ARGUMENT));
  EXPECT_TRUE(refused(cubind_buffer_get_info(buffer, nullptr), CUBIND_INVALID_ARGUMENT));
  EXPECT_TRUE(refused(cubind_buffer_write(buffer, nullptr, 0), CUBIND_INVALID_ARGUMENT));
  EXPECT_TRUE(refused(cubind_buffer_fill(buffer, &no_data, 0), CUBIND_INVALID_ARGUMENT));
  EXPECT_TRUE(refused(cubind_kernel_launch(kernel, nullptr, nullptr, 0), CUBIND_INVALID_ARGUMENT));
  EXPECT_TRUE(refused(cubind_kernel_launch(kernel, &config, nullptr, 2), CUBIND_INVALID_ARGUMENT));
}

TEST_P(Conventions, AFailureLeavesItsOutputAlone) {
  cubind_kernel kernel = 77;
  EXPECT_TRUE(refused(cubind_module_kernel(load(counter_source), "ad", &kernel), CUBIND_NOT_FOUND, {"add"}));
  EXPECT_EQ(kernel, 77U);
}

TEST_P(Conventions, AnUpdateWithOneBadValueWritesNothing) {
  Handle module = load(counter_source);
  std::vector values = {one(1.5).named("scale"), one(2.5).named("amount")};
  EXPECT_TRUE(
      refused(cubind_module_update(module, plain(values).data(), 2, 0), CUBIND_TYPE_MISMATCH, {"amount"}));
  EXPECT_EQ(read<float>(module, "scale"), 0);
}

TEST_P(Conventions, TooMuchMemoryIsRefusedAndTheDeviceStillWorks) {
  int64_t count = int64_t{1} << 50;
  Handle buffer;
  EXPECT_TRUE(
      refused(cubind_buffer_empty(device(), CUBIND_U8, &count, 1, 0, buffer.out()), CUBIND_OUT_OF_MEMORY));
  EXPECT_EQ(read<int32_t>(zeros(CUBIND_I32, 1)), Ints{0});
}

TEST_P(Conventions, ASizeOfZeroMeansTheWholeStruct) {
  cubind_buffer_info info{};
  ok(cubind_buffer_get_info(zeros(CUBIND_I32, 3), &info));
  EXPECT_EQ(info.count, 3U);
  EXPECT_TRUE(info.owned);
}

TEST_P(Conventions, AStructShorterThanAnyReleasedOneIsRefused) {
  Handle out = zeros(CUBIND_I32, 1);
  cubind_buffer_info info{.size = offsetof(cubind_buffer_info, bytes), .bytes = 77};
  EXPECT_TRUE(refused(cubind_buffer_get_info(out, &info), CUBIND_INVALID_ARGUMENT, {"sizeof"}));
  EXPECT_EQ(info.bytes, 77U);

  cubind_launch_config config = threads(1);
  config.size = offsetof(cubind_launch_config, stream);
  EXPECT_TRUE(refused(
      launch(make(cubind_module_kernel, load(counter_source), "add"), config, {pointer_to(out), one(4)}),
      CUBIND_INVALID_ARGUMENT, {"sizeof"}));
}

TEST_P(Conventions, ALongerStructIsAcceptedIfItsNewFieldsAreZero) {
  struct {
    cubind_launch_config config;
    uint64_t newer;
  } longer{threads(1), 0};
  longer.config.size = sizeof longer;
  Handle out = zeros(CUBIND_I32, 1);
  ok(launch(make(cubind_module_kernel, load(counter_source), "add"), longer.config,
            {pointer_to(out), one(4)}));
  EXPECT_EQ(read<int32_t>(out), Ints{4});
}

TEST_P(Conventions, ABindingSpellsTheRemediesInTheLastError) {
  cubind_type type = 0;
  EXPECT_EQ(cubind_type_find(load(counter_source), "Unheard", &type), CUBIND_NOT_FOUND);
  std::array<const char*, CUBIND_REMEDY_TYPES + 1> words{};
  words.back() = "my list";
  const auto has = [](std::string_view message, std::string_view part) {
    return message.find(part) != std::string_view::npos;
  };
  EXPECT_TRUE(has(cubind_last_error_spelled(words.data(), words.size()), "listed in my list when"));
  EXPECT_TRUE(has(cubind_last_error(), "listed in cubind_source.types when"));
  EXPECT_STREQ(cubind_last_error_spelled(words.data(), words.size() - 1), cubind_last_error());
  EXPECT_STREQ(cubind_last_error_spelled(nullptr, words.size()), cubind_last_error());
}

TEST_P(Conventions, OnlyThisThreadsNextFailureReplacesTheLastError) {
  EXPECT_NE(cubind_device_forget(device(), "mine"), CUBIND_OK);
  std::string message = cubind_last_error(), in_new_thread;
  ok(cubind_device_synchronize(device()));
  std::thread([&] {
    in_new_thread = cubind_last_error();
    cubind_device_forget(device(), "theirs");
  }).join();
  EXPECT_NE(message.find("mine"), std::string::npos);
  EXPECT_EQ(cubind_last_error(), message);
  EXPECT_EQ(in_new_thread, "");
}

}  // namespace
}  // namespace capi_test
