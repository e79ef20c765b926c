/* Passes a struct by value. Its fields meet the kernel's by name. */
#include "sample.h"

struct pair {
  int32_t first, second;
};

int main(void) {
  const int64_t n = 400;
  cubind_handle device, module, kernel, out, pair_type;
  check(cubind_device_open(NULL, &device));
  check(cubind_module_compile(device, &(cubind_source){.path = KERNELS "by_value.cu"}, &module));
  check(cubind_module_kernel(module, "take_second", &kernel));
  check(cubind_buffer_zeros(device, CUBIND_I32, &n, 1, 0, &out));

  const cubind_field fields[] = {{"first", CUBIND_I32, offsetof(struct pair, first)},
                                 {"second", CUBIND_I32, offsetof(struct pair, second)}};
  check(cubind_type_struct(fields, 2, sizeof(struct pair), &pair_type));

  const struct pair p = {1, 2};
  const cubind_value arguments[] = {{CUBIND_BUFFER, &out}, {pair_type, &p}};
  check(cubind_kernel_launch(kernel, &(cubind_launch_config){.grid = {4}, .block = {100}}, arguments, 2));

  int32_t seen[400];
  check(cubind_buffer_read(out, &(cubind_value){CUBIND_I32, seen, &n, .rank = 1}, 0));
  printf("by_value: out = %d ... %d\n", seen[0], seen[399]);
  for (int i = 0; i < n; ++i) expect(seen[i] == p.second);
  RELEASE(device, module, kernel, out, pair_type);
}
