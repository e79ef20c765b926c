/* Uploads a matrix row by row on the first call, and finds it on the device on later ones. */
#include "sample.h"

static void sum_rows(cubind_device device, cubind_kernel kernel, cubind_buffer sums) {
  cubind_handle rows, lengths;
  check(cubind_device_claim(device, "matrix", &rows));
  if (!rows) {
    check(cubind_jagged_create(device, CUBIND_I32, &rows));
    for (int i = 0; i < 5; ++i) {
      int32_t row[10];
      for (int j = 0; j < 10; ++j) row[j] = j + 10 * i;
      check(cubind_jagged_append(rows, &(cubind_value){CUBIND_I32, row, &(int64_t){10}, .rank = 1}, 1));
    }
    check(cubind_device_store(device, "matrix", rows));
  }
  check(cubind_jagged_lengths(rows, &lengths));
  const cubind_value arguments[] = {
      {CUBIND_BUFFER, &rows}, {CUBIND_BUFFER, &lengths}, {CUBIND_BUFFER, &sums}};
  check(cubind_kernel_launch(kernel, &(cubind_launch_config){.grid = {1}, .block = {5}}, arguments, 3));
  RELEASE(rows, lengths);
}

int main(void) {
  int64_t n = 5, seen[5];
  cubind_statistics first = {sizeof first}, later = {sizeof later};
  cubind_handle device, module, kernel, sums;
  check(cubind_device_open(NULL, &device));
  check(cubind_module_compile(device, &(cubind_source){.path = KERNELS "persistent.cu"}, &module));
  check(cubind_module_kernel(module, "sum_rows", &kernel));
  check(cubind_buffer_zeros(device, CUBIND_I64, &n, 1, 0, &sums));

  sum_rows(device, kernel, sums);
  check(cubind_device_get_statistics(device, &first));
  sum_rows(device, kernel, sums);
  check(cubind_device_get_statistics(device, &later));
  expect(later.allocations == first.allocations && later.bytes_uploaded == first.bytes_uploaded);

  check(cubind_buffer_read(sums, &(cubind_value){CUBIND_I64, seen, &n, .rank = 1}, 0));
  printf("persistent: sums = %d ... %d, with one upload for two calls\n", (int)seen[0], (int)seen[4]);
  for (int i = 0; i < n; ++i) expect(seen[i] == 45 + 100 * i);

  RELEASE(module, kernel, sums);
  check(cubind_device_forget(device, "matrix"));
  check(cubind_device_get_statistics(device, &later));
  expect(later.bytes_in_use == 0);
  RELEASE(device);
}
