/* Points a global at memory whose size is chosen at run time. */
#include "sample.h"

int main(void) {
  const int64_t n = 100;
  cubind_handle device, module, symbol, buffer, kernel, step;
  check(cubind_device_open(NULL, &device));
  check(cubind_module_compile(device, &(cubind_source){.path = KERNELS "global_pointer.cu"}, &module));

  check(cubind_module_symbol(module, "A", &symbol));
  check(cubind_buffer_zeros(device, CUBIND_F32, &n, 1, 0, &buffer));
  check(cubind_symbol_bind(symbol, buffer));
  RELEASE(buffer); /* The module keeps it alive. */

  const float theta = 0.25f;
  const cubind_launch_config config = {.grid = {1}, .block = {100}};
  check(cubind_module_kernel(module, "increment", &kernel));
  check(cubind_kernel_bind(kernel, &config, &(cubind_value){CUBIND_F32, &theta}, 1, &step));
  check(cubind_launch_repeat(step, 4000));

  float a[100];
  check(cubind_symbol_read(symbol, &(cubind_value){CUBIND_BUFFER, &buffer}, 0));
  check(cubind_buffer_read(buffer, &(cubind_value){CUBIND_F32, a, &n, .rank = 1}, 0));
  printf("global_pointer: A = %g ... %g\n", a[0], a[99]);
  for (int i = 0; i < n; ++i) expect(a[i] == 1000);
  RELEASE(device, module, symbol, buffer, kernel, step);
}
