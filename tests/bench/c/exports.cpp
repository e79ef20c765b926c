// What with_c.py calls. A failure returns null or a negative time, and leaves its message in bench_error().
#include "workload.h"

namespace {

std::string error;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* bench_error() { return error.c_str(); }

void* bench_open(const char* name, const bench::Workload* work) try {
  bench::Contenders contenders = bench::bare_contenders();
  contenders.merge(bench::cubind_contenders());
  return new bench::Round(contenders.at(name)(*work));
} catch (const std::exception& failure) {
  error = failure.what();
  return nullptr;
}

double bench_round(void* round) try {
  return (*static_cast<bench::Round*>(round))();
} catch (const std::exception& failure) {
  error = failure.what();
  return -1;
}

void bench_close(void* round) { delete static_cast<bench::Round*>(round); }
}
#pragma GCC visibility pop
