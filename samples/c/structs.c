/* Sets a constant, and passes structs whose members are arrays. The host's ints arrive as floats. */
#include "sample.h"

static const int64_t n = 10;

/* Uploads the struct called `name`, and the arrays that its pointers are given. */
static cubind_buffer upload(cubind_device device, cubind_module module, const char* name,
                            const cubind_value* members, int64_t count) {
  cubind_value record = {CUBIND_VALUE, members, &count, .rank = 1, .flags = CUBIND_VALUE_RECORD};
  cubind_handle type, buffer;
  check(cubind_type_find(module, name, &type));
  check(cubind_buffer_upload(device, &record, type, 0, &buffer));
  RELEASE(type);
  return buffer;
}

static cubind_value member(const char* name, const int32_t* data) {
  return (cubind_value){CUBIND_I32, data, &n, .name = name, .rank = 1};
}

int main(void) {
  int32_t k = 5, ones[10], zeros[10] = {0}, fives[10];
  for (int i = 0; i < n; ++i) ones[i] = 1, fives[i] = 5;
  print_devices();

  cubind_handle device, module, constant, kernel, field, c;
  check(cubind_device_open(NULL, &device));
  check(cubind_module_compile(device, &(cubind_source){.path = KERNELS "structs.cu"}, &module));
  check(cubind_module_symbol(module, "K", &constant));
  check(cubind_symbol_write(constant, &(cubind_value){CUBIND_I32, &k}, 0));

  cubind_value results[] = {member("A", ones), member("B", ones), member("C", zeros)};
  cubind_buffer src = upload(device, module, "Results", results, 3);
  cubind_buffer extra = upload(device, module, "Extra", (cubind_value[]){member("N", fives)}, 1);
  cubind_value arguments[] = {{CUBIND_BUFFER, &src}, {CUBIND_BUFFER, &extra}};
  check(cubind_module_kernel(module, "add", &kernel));
  check(cubind_kernel_launch(kernel, &(cubind_launch_config){.grid = {1}, .block = {10}}, arguments, 2));

  float sums[10];
  check(cubind_buffer_field(src, "C", &field));
  check(cubind_buffer_read(field, &(cubind_value){CUBIND_BUFFER, &c}, 0));
  check(cubind_buffer_read(c, &(cubind_value){CUBIND_F32, sums, &n, .rank = 1}, 0));
  printf("structs: C = %g ... %g\n", sums[0], sums[9]);
  for (int i = 0; i < n; ++i) expect(sums[i] == 12);
  RELEASE(device, module, constant, kernel, src, extra, field, c);
}
