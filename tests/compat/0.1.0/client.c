/* A user's program as of this release. It runs in its own folder, and must never need a change. */
#include <cubind.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, __LINE__)
#define OK(call) EXPECT((call) == CUBIND_OK)

static void expect(int holds, int line) {
  if (holds) return;
  fprintf(stderr, "client.c:%d: %s\n", line, cubind_last_error());
  exit(1);
}

/* Each sized struct is passed once, so that one which has grown is still taken at its old size. */
static void read_every_info(cubind_device device, cubind_module module, cubind_buffer buffer) {
  cubind_device_info about_device = {sizeof about_device};
  cubind_statistics statistics = {sizeof statistics};
  cubind_module_info about_module = {sizeof about_module};
  cubind_buffer_info about_buffer = {sizeof about_buffer};
  cubind_symbol_info about_symbol = {sizeof about_symbol};
  cubind_kernel_info about_kernel = {sizeof about_kernel};
  cubind_member_info about_member = {sizeof about_member};
  cubind_type_info about_type = {sizeof about_type};
  cubind_symbol symbol;
  cubind_kernel kernel;
  cubind_type type;
  OK(cubind_device_get_info(device, &about_device));
  OK(cubind_device_get_statistics(device, &statistics));
  OK(cubind_module_get_info(module, &about_module));
  OK(cubind_buffer_get_info(buffer, &about_buffer));
  OK(cubind_module_symbol(module, "sim::params.grid", &symbol));
  OK(cubind_symbol_get_info(symbol, &about_symbol));
  OK(cubind_module_kernel(module, "difference", &kernel));
  OK(cubind_kernel_get_info(kernel, &about_kernel));
  OK(cubind_kernel_parameter(kernel, 1, &about_member, &type));
  OK(cubind_type_get_info(type, &about_type));
  EXPECT(about_device.total_memory > 0 && statistics.bytes_in_use >= about_buffer.bytes);
  EXPECT(about_module.typed && about_module.kernel_count == 6 && about_buffer.bytes == sizeof(int));
  EXPECT(about_symbol.space == CUBIND_SPACE_CONSTANT && about_symbol.bytes == 12);
  EXPECT(about_kernel.parameter_count == 2 && strcmp(about_member.name, "pair") == 0);
  EXPECT(about_type.kind == CUBIND_KIND_STRUCT && about_type.field_count == 2);

  cubind_foreign_array foreign = {sizeof foreign, .address = about_buffer.address, .type = CUBIND_I32};
  cubind_buffer wrapped;
  OK(cubind_buffer_wrap(device, &foreign, &wrapped));
  OK(cubind_release(wrapped));
  cubind_texture_options sampling = {sizeof sampling};
  cubind_texture texture;
  EXPECT(cubind_texture_create(buffer, &sampling, &texture) ==
         (about_device.architecture != 0 ? CUBIND_OK : CUBIND_UNSUPPORTED));
}

static void pass_a_struct(cubind_device device, cubind_module module) {
  struct pair {
    double unused;
    int64_t second, first;
  } pair = {0, 9, 2};
  const cubind_field fields[] = {{"second", CUBIND_I64, offsetof(struct pair, second)},
                                 {"first", CUBIND_I64, offsetof(struct pair, first)}};
  const int64_t one = 1;
  const cubind_launch_config config = {sizeof config, .grid = {1}, .block = {1}};
  cubind_type type;
  cubind_buffer out;
  cubind_kernel kernel;
  int result = 0;
  OK(cubind_type_struct(fields, 2, sizeof pair, &type));
  OK(cubind_buffer_zeros(device, CUBIND_I32, &one, 1, 0, &out));
  OK(cubind_module_kernel(module, "difference", &kernel));
  const cubind_value arguments[] = {{CUBIND_BUFFER, &out}, {type, &pair}};
  OK(cubind_kernel_launch(kernel, &config, arguments, 2));
  OK(cubind_buffer_read(out, &(cubind_value){CUBIND_I32, &result, &one, .rank = 1}, 0));
  EXPECT(result == 7);
  EXPECT(cubind_kernel_launch(kernel, &config, arguments, 1) == CUBIND_TYPE_MISMATCH);
  read_every_info(device, module, out);
  OK(cubind_release(out));
  EXPECT(cubind_kernel_launch(kernel, &config, arguments, 2) == CUBIND_INVALID_HANDLE);
}

static void step_a_global(cubind_module module) {
  const int start[] = {0, 1, 2, 3};
  const int64_t four = 4;
  const double by = 0.25;
  /* A size of zero means this release's struct, whichever header is used. */
  const cubind_launch_config config = {.grid = {1}, .block = {4}};
  cubind_symbol pointer;
  cubind_kernel kernel;
  cubind_launch step;
  cubind_buffer data;
  float result[4];
  EXPECT(cubind_module_symbol(module, "sim::a", &pointer) == CUBIND_NOT_FOUND);
  OK(cubind_module_symbol(module, "sim::A", &pointer));
  OK(cubind_symbol_write(pointer, &(cubind_value){CUBIND_I32, start, &four, .rank = 1}, 0));
  OK(cubind_module_kernel(module, "increment", &kernel));
  OK(cubind_kernel_bind(kernel, &config, &(cubind_value){CUBIND_F64, &by, .name = "by"}, 1, &step));
  OK(cubind_launch_repeat(step, 40));
  OK(cubind_symbol_read(pointer, &(cubind_value){CUBIND_BUFFER, &data}, 0));
  OK(cubind_buffer_read(data, &(cubind_value){CUBIND_F32, result, &four, .rank = 1}, 0));
  EXPECT(result[0] == 10 && result[3] == 13);
}

int main(void) {
  const cubind_source source = {sizeof source, .path = "kernels.cu"};
  cubind_program_info about_program = {sizeof about_program};
  cubind_declaration_info declared = {sizeof declared};
  cubind_device device;
  cubind_program program;
  cubind_module modules[2];
  cubind_type type;
  OK(cubind_device_open(NULL, &device));
  OK(cubind_program_load_file("saved.program", &program));
  OK(cubind_program_get_info(program, &about_program));
  OK(cubind_program_declaration(program, "sm_90", 0, &declared, &type));
  EXPECT(about_program.target_count == 3 && declared.kind == CUBIND_DECLARATION_KERNEL);
  OK(cubind_module_load_program(device, program, &modules[0]));
  OK(cubind_module_compile(device, &source, &modules[1]));
  for (int i = 0; i < 2; ++i) {
    pass_a_struct(device, modules[i]);
    step_a_global(modules[i]);
  }
  return 0;
}
