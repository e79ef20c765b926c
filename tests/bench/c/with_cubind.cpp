// The same work through cubind's C API.
#include <cubind.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "workload.h"

namespace bench {
namespace {

void check(cubind_status status) {
  if (status != CUBIND_OK) throw std::runtime_error(cubind_last_error());
}

/// Releases the handles that were made through it.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  ~Scope() {
    for (cubind_handle handle : handles_) cubind_release(handle);
  }

  template <typename Function, typename... Arguments>
  cubind_handle make(Function function, Arguments... arguments) {
    cubind_handle handle = 0;
    check(function(arguments..., &handle));
    return handles_.emplace_back(handle);
  }

 private:
  std::vector<cubind_handle> handles_;
};

cubind_value array(cubind_type type, const void* data, const int64_t& count) {
  return {.type = type, .data = data, .shape = &count, .rank = 1};
}

struct Session : Scope {
  explicit Session(const Workload& work) : device(make(cubind_device_open, work.device)) {
    cubind_source source{.text = work.source};
    module = make(cubind_module_compile, device, &source);
  }

  cubind_buffer filled(float value) {
    int64_t count = threads;
    cubind_buffer buffer = make(cubind_buffer_empty, device, CUBIND_F32, &count, 1, 0);
    cubind_value item{CUBIND_F32, &value};
    check(cubind_buffer_fill(buffer, &item, 0));
    return buffer;
  }

  /// Times `work` until the device has finished it.
  template <typename Work>
  double time(Work work) const {
    return seconds([&] { work(), check(cubind_device_synchronize(device)); });
  }

  /// Runs a kernel whose parameters are `inputs`, the sums and their count, and checks the sums.
  void check_sums(const char* name, std::vector<cubind_value> inputs, int64_t count, int64_t length) const {
    Scope scope;
    cubind_buffer sums = scope.make(cubind_buffer_zeros, device, CUBIND_I64, &count, 1, 0);
    inputs.insert(inputs.end(), {{CUBIND_BUFFER, &sums}, {CUBIND_I64, &count}});
    cubind_launch_config config{.flags = CUBIND_LAUNCH_OVER, .grid = {static_cast<uint64_t>(count)}};
    check(cubind_kernel_launch(scope.make(cubind_module_kernel, module, name), &config, inputs.data(),
                               inputs.size()));
    std::vector<int64_t> seen(count);
    cubind_value destination = array(CUBIND_I64, seen.data(), count);
    check(cubind_buffer_read(sums, &destination, 0));
    expect_sums(seen, length);
  }

  cubind_device device;
  cubind_module module = 0;
};

/// The `step` kernel and its arguments.
struct Stepper : Session {
  using Session::Session;

  void launch() const { check(cubind_kernel_launch(kernel, &config, arguments, 8)); }
  cubind_launch bind(Scope& scope) const {
    return scope.make(cubind_kernel_bind, kernel, &config, arguments, 8);
  }

  /// Times `work`, which must add `growth` to each element of `x`.
  template <typename Work>
  double round(float growth, Work work) {
    double elapsed = time(work);
    float seen[threads];
    int64_t count = threads;
    cubind_value destination = array(CUBIND_F32, seen, count);
    check(cubind_buffer_read(x, &destination, 0));
    expect_all(seen, total += growth);
    return elapsed;
  }

  cubind_kernel kernel = make(cubind_module_kernel, module, "step");
  cubind_buffer x = filled(0), a = filled(a_value), b = filled(b_value);
  cubind_launch_config config{.size = sizeof config, .grid = {1}, .block = {threads}};
  cubind_value arguments[8] = {{CUBIND_BUFFER, &x},    {CUBIND_BUFFER, &a}, {CUBIND_BUFFER, &b},
                               {CUBIND_I32, &threads}, {CUBIND_F32, &dt},   {CUBIND_F32, &gain},
                               {CUBIND_I32, &offset},  {CUBIND_I64, &seed}};
  float total = 0;
};

Round launch(const Workload& work) {
  return [stepper = std::make_shared<Stepper>(work), steps = work.count] {
    return stepper->round(plain_step * steps, [&] {
      for (int64_t i = 0; i < steps; ++i) stepper->launch();
    });
  };
}

Round repeat(const Workload& work, bool first_call) {
  auto stepper = std::make_shared<Stepper>(work);
  return [=, kept = stepper->bind(*stepper), steps = work.count] {
    Scope scope;
    cubind_launch step = first_call ? stepper->bind(scope) : kept;
    return stepper->round(plain_step * steps, [&] { check(cubind_launch_repeat(step, steps)); });
  };
}

Round write(const Workload& work) {
  auto stepper = std::make_shared<Stepper>(work);
  return [=, table = stepper->make(cubind_module_symbol, stepper->module, "table"), steps = work.count] {
    const int64_t length = std::size(constants[0]);
    return stepper->round(constant_step * steps, [&] {
      for (int64_t i = 0; i < steps; ++i) {
        cubind_value value = array(CUBIND_F64, constants[i % 2], length);
        check(cubind_symbol_write(table, &value, 0));
        stepper->launch();
      }
    });
  };
}

Round update(const Workload& work) {
  static constexpr const char* paths[] = {"params.a", "params.b", "params.c", "params.d",
                                          "params.e", "params.f", "params.g", "params.h"};
  return [stepper = std::make_shared<Stepper>(work), steps = work.count] {
    cubind_value values[2][8];
    for (int i = 0; i < 2; ++i) {
      for (int j = 0; j < 8; ++j)
        values[i][j] = {.type = CUBIND_F64, .data = &constants[i][j], .name = paths[j]};
    }
    return stepper->round(constant_step * steps, [&] {
      for (int64_t i = 0; i < steps; ++i) {
        check(cubind_module_update(stepper->module, values[i % 2], 8, 0));
        stepper->launch();
      }
    });
  };
}

Round transfer(const Workload& work, bool upwards) {
  auto session = std::make_shared<Session>(work);
  cubind_buffer buffer = session->make(cubind_buffer_zeros, session->device, CUBIND_I32, &work.count, 1, 0);
  auto upload = [=] {
    cubind_value value = array(CUBIND_I32, work.words, work.count);
    check(cubind_buffer_write(buffer, &value, 0));
  };
  auto download = [=] {
    cubind_value value = array(CUBIND_I32, work.scratch, work.count);
    check(cubind_buffer_read(buffer, &value, 0));
  };
  if (!upwards) upload();
  return [=, checked = false]() mutable {
    double elapsed = upwards ? session->time(upload) : session->time(download);
    expect_words_once(work, checked, download);
    return elapsed;
  };
}

Round rows(const Workload& work) {
  return [session = std::make_shared<Session>(work), work] {
    Scope scope;
    cubind_handle jagged = 0, lengths = 0;
    double elapsed = session->time([&] {
      std::vector<cubind_value> values(work.count);
      for (int64_t i = 0; i < work.count; ++i)
        values[i] = array(CUBIND_I32, work.words + i * row_stride, row_length);
      jagged = scope.make(cubind_jagged_create, session->device, CUBIND_I32);
      check(cubind_jagged_append(jagged, values.data(), values.size()));
      // Until these are asked for, the last rows and the tables may still be on the host.
      scope.make(cubind_jagged_pointers, jagged);
      lengths = scope.make(cubind_jagged_lengths, jagged);
    });
    session->check_sums("sum_rows", {{CUBIND_BUFFER, &jagged}, {CUBIND_BUFFER, &lengths}}, work.count,
                        row_length);
    return elapsed;
  };
}

Round structs(const Workload& work) {
  struct Span {
    int64_t n;
    cubind_value data;
  };
  auto session = std::make_shared<Session>(work);
  const cubind_field fields[] = {{"n", CUBIND_I64, offsetof(Span, n)},
                                 {"data", CUBIND_VALUE, offsetof(Span, data)}};
  cubind_type host_type = session->make(cubind_type_struct, fields, 2, sizeof(Span));
  cubind_type device_type = session->make(cubind_type_find, session->module, "Span");
  std::vector<Span> spans(work.count);
  for (int64_t i = 0; i < work.count; ++i) {
    spans[i] = {span_length, array(CUBIND_I32, work.words + i * row_stride, span_length)};
  }
  return [=] {
    Scope scope;
    cubind_buffer buffer = 0;
    cubind_value value = array(host_type, spans.data(), work.count);
    double elapsed = session->time(
        [&] { buffer = scope.make(cubind_buffer_upload, session->device, &value, device_type, 0); });
    session->check_sums("sum_spans", {{CUBIND_BUFFER, &buffer}}, work.count, span_length);
    return elapsed;
  };
}

Round allocate(const Workload& work) {
  return [session = std::make_shared<Session>(work), steps = work.count] {
    return session->time([&] {
      for (int64_t i = 0; i < steps; ++i) {
        cubind_buffer buffer = 0;
        check(cubind_buffer_empty(session->device, CUBIND_U8, &allocation_bytes, 1, 0, &buffer));
        check(cubind_release(buffer));
      }
    });
  };
}

}  // namespace

Contenders cubind_contenders() {
  return {{"cubind launch", launch},
          {"cubind repeat", [](const Workload& work) { return repeat(work, false); }},
          {"cubind first repeat", [](const Workload& work) { return repeat(work, true); }},
          {"cubind write", write},
          {"cubind update", update},
          {"cubind upload", [](const Workload& work) { return transfer(work, true); }},
          {"cubind download", [](const Workload& work) { return transfer(work, false); }},
          {"cubind rows", rows},
          {"cubind structs", structs},
          {"cubind allocate", allocate}};
}

}  // namespace bench
