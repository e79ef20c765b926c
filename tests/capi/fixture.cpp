#include "fixture.h"

#include <barrier>
#include <cstdlib>
#include <map>
#include <string_view>
#include <thread>

namespace capi_test {

testing::AssertionResult refused(cubind_status status, cubind_status expected,
                                 std::initializer_list<const char*> words) {
  if (status == CUBIND_OK) return testing::AssertionFailure() << "the call succeeded";
  std::string_view message = cubind_last_error();
  if (status != expected) {
    return testing::AssertionFailure() << "status " << status << ", not " << expected << ": " << message;
  }
  for (const char* word : words) {
    if (message.find(word) == std::string_view::npos) {
      return testing::AssertionFailure() << "no '" << word << "' in: " << message;
    }
  }
  return testing::AssertionSuccess();
}

cubind_launch_config threads(uint32_t count, cubind_stream stream) {
  return {.size = sizeof(cubind_launch_config), .grid = {1}, .block = {count}, .stream = stream};
}

void on_threads(int count, const std::function<void(int)>& body) {
  std::barrier start(count);
  std::vector<std::jthread> running;
  running.reserve(count);
  for (int i = 0; i < count; ++i) {
    running.emplace_back([&, i] {
      start.arrive_and_wait();
      try {
        body(i);
      } catch (const std::exception& error) {
        ADD_FAILURE() << "thread " << i << ": " << error.what();
      }
    });
  }
}

void OnDevice::SetUp() {
  std::string_view kind = GetParam();
  const char* chosen = std::getenv("CUBIND_DEVICE");
  bool demanded = chosen && std::string_view(chosen).starts_with(kind);
  cubind_status status = cubind_device_open(demanded ? chosen : GetParam(), device_.out());
  if (status == CUBIND_UNAVAILABLE && kind == "cuda" && !demanded) {
    GTEST_SKIP() << "Needs a GPU: " << cubind_last_error();
  }
  ok(status);
  cubind_device_info info{sizeof info};
  ok(cubind_device_get_info(device_, &info));
  architecture_ = info.architecture;
  bytes_at_start_ = statistics().bytes_in_use;
}

void OnDevice::TearDown() {
  if (!device_) return;
  ok(cubind_device_synchronize(device_));
  EXPECT_EQ(statistics().bytes_in_use, bytes_at_start_) << "device memory is still in use";
}

std::string OnDevice::cubin_target() const { return "sm_" + std::to_string(on_gpu() ? architecture_ : 75); }

Handle OnDevice::load(const cubind_source& source) const {
  static std::map<std::string, cubind_program> programs;
  std::string target = on_gpu() ? cubin_target() : "host";
  cubind_program& program = programs[target + (source.text ? source.text : source.path)];
  const char* targets[] = {target.c_str()};
  if (!program) ok(cubind_program_compile(&source, targets, 1, &program));
  return make(cubind_module_load_program, device_, program);
}

Handle OnDevice::zeros(cubind_type type, int64_t count) const {
  return make(cubind_buffer_zeros, device_, type, &count, 1, 0);
}

Handle OnDevice::upload(const Value& value, cubind_type type) const {
  return make(cubind_buffer_upload, device_, value.get(), type, 0);
}

cubind_statistics OnDevice::statistics() const {
  cubind_statistics counts{sizeof counts};
  ok(cubind_device_get_statistics(device_, &counts));
  return counts;
}

cubind_status launch(cubind_kernel kernel, const cubind_launch_config& config,
                     const std::vector<Value>& arguments) {
  return cubind_kernel_launch(kernel, &config, plain(arguments).data(), arguments.size());
}

cubind_status launch(cubind_module module, const char* kernel, uint32_t thread_count,
                     const std::vector<Value>& arguments) {
  return launch(make(cubind_module_kernel, module, kernel), threads(thread_count), arguments);
}

cubind_status write(cubind_module module, const char* path, const Value& value) {
  return cubind_symbol_write(make(cubind_module_symbol, module, path), value.get(), 0);
}

Handle bind(cubind_kernel kernel, const cubind_launch_config& config, const std::vector<Value>& arguments) {
  return make(cubind_kernel_bind, kernel, &config, plain(arguments).data(), arguments.size());
}

Handle follow(cubind_module module, const char* path) {
  Handle target;
  cubind_value destination{.type = CUBIND_BUFFER, .data = target.out()};
  ok(cubind_symbol_read(make(cubind_module_symbol, module, path), &destination, 0));
  return target;
}

}  // namespace capi_test
