/* Sets the parameters of a prebuilt module by name. Its source supplies the types. */
#include <string.h>
#include <unistd.h>

#include "sample.h"

/* Stands in for `nvcc -cubin`. `path` is a template for mkstemp. */
static void build_cubin(cubind_device device, const cubind_source* source, char* path) {
  cubind_device_info info = {sizeof info};
  cubind_program program;
  const void* image;
  uint64_t bytes;
  char target[16];
  check(cubind_device_get_info(device, &info));
  snprintf(target, sizeof target, "sm_%u", info.architecture ? info.architecture : 75);
  check(cubind_program_compile(source, (const char*[]){target}, 1, &program));
  check(cubind_program_image(program, target, &image, &bytes));
  int file = mkstemp(path);
  expect(file >= 0 && write(file, image, bytes) == (ssize_t)bytes && close(file) == 0);
  RELEASE(program);
}

int main(void) {
  const cubind_source source = {.path = KERNELS "prebuilt.cu"};
  char path[] = "/tmp/prebuilt-XXXXXX";
  cubind_handle device, module, kernel, out, symbol;
  check(cubind_device_open(NULL, &device));
  build_cubin(device, &source, path);
  check(cubind_module_load_file(device, path, &source, &module));
  remove(path);

  const int64_t n = 8;
  double param = 0.5, params[8] = {1, 2, 3, 4, 5, 6, 7, 8}, seen[8];
  cubind_value values[] = {{CUBIND_F64, &param, .name = "param"},
                           {CUBIND_F64, params, &n, .name = "params", .rank = 1}};
  check(cubind_module_update(module, values, 2, 0));

  const cubind_launch_config config = {.grid = {1}, .block = {8}};
  check(cubind_buffer_zeros(device, CUBIND_F32, &n, 1, 0, &out));
  check(cubind_module_kernel(module, "scale", &kernel));
  check(cubind_kernel_launch(kernel, &config, &(cubind_value){CUBIND_BUFFER, &out}, 1));
  check(cubind_buffer_read(out, &(cubind_value){CUBIND_F64, seen, &n, .rank = 1}, 0));
  for (int i = 0; i < n; ++i) expect(seen[i] == param * params[i]);

  expect(cubind_module_symbol(module, "parms", &symbol) == CUBIND_NOT_FOUND);
  printf("prebuilt: out = %g ... %g; a misspelling gets: %s\n", seen[0], seen[7], cubind_last_error());
  expect(strstr(cubind_last_error(), "params") != NULL);
  RELEASE(device, module, kernel, out);
}
