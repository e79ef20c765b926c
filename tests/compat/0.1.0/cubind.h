#ifndef CUBIND_H
#define CUBIND_H
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif
#if defined(__GNUC__) && !defined(SWIG)
#pragma GCC visibility push(default)
#endif
typedef int32_t cubind_status;
enum {
  CUBIND_OK = 0,
  CUBIND_INVALID_ARGUMENT = 1,
  CUBIND_INVALID_HANDLE = 2,
  CUBIND_NOT_FOUND = 3,
  CUBIND_TYPE_MISMATCH = 4,
  CUBIND_BAD_VALUE = 5,
  CUBIND_BAD_INDEX = 6,
  CUBIND_COMPILE_FAILED = 7,
  CUBIND_BAD_IMAGE = 8,
  CUBIND_OUT_OF_MEMORY = 9,
  CUBIND_UNSUPPORTED = 10,
  CUBIND_UNAVAILABLE = 11,
  CUBIND_FILE_ERROR = 12,
  CUBIND_DEVICE_FAULT = 13,
  CUBIND_DRIVER_ERROR = 14,
  CUBIND_INTERNAL_ERROR = 15
};
typedef uint64_t cubind_handle;
typedef cubind_handle cubind_type;
typedef cubind_handle cubind_device;
typedef cubind_handle cubind_program;
typedef cubind_handle cubind_module;
typedef cubind_handle cubind_symbol;
typedef cubind_handle cubind_buffer;
typedef cubind_handle cubind_jagged;
typedef cubind_handle cubind_texture;
typedef cubind_handle cubind_snapshot;
typedef cubind_handle cubind_kernel;
typedef cubind_handle cubind_launch;
typedef cubind_handle cubind_graph;
typedef cubind_handle cubind_stream;
typedef cubind_handle cubind_event;
typedef cubind_handle cubind_pinned;
const char* cubind_version(void);
const char* cubind_last_error(void);
cubind_status cubind_release(cubind_handle handle);
cubind_status cubind_retain(cubind_handle handle, cubind_handle* copy);
enum {
  CUBIND_BOOL = 1,
  CUBIND_I8 = 2,
  CUBIND_U8 = 3,
  CUBIND_I16 = 4,
  CUBIND_U16 = 5,
  CUBIND_I32 = 6,
  CUBIND_U32 = 7,
  CUBIND_I64 = 8,
  CUBIND_U64 = 9,
  CUBIND_I128 = 10,
  CUBIND_U128 = 11,
  CUBIND_F16 = 12,
  CUBIND_BF16 = 13,
  CUBIND_F32 = 14,
  CUBIND_F64 = 15,
  CUBIND_F8_E4M3 = 16,
  CUBIND_F8_E5M2 = 17,
  CUBIND_CHAR16 = 18,
  CUBIND_BUFFER = 19,
  CUBIND_VALUE = 20,
  CUBIND_STRING = 21
};
typedef int32_t cubind_kind;
enum {
  CUBIND_KIND_VOID = 0,
  CUBIND_KIND_SCALAR = 1,
  CUBIND_KIND_ENUM = 2,
  CUBIND_KIND_POINTER = 3,
  CUBIND_KIND_ARRAY = 4,
  CUBIND_KIND_VECTOR = 5,
  CUBIND_KIND_STRUCT = 6,
  CUBIND_KIND_UNION = 7,
  CUBIND_KIND_OPAQUE = 8,
  CUBIND_KIND_BUFFER = 9,
  CUBIND_KIND_VALUE = 10,
  CUBIND_KIND_STRING = 11
};
typedef struct cubind_field {
  const char* name;
  cubind_type type;
  uint64_t offset;
} cubind_field;
typedef struct cubind_type_info {
  uint32_t size;
  cubind_kind kind;
  const char* name;
  uint64_t id;
  uint64_t bytes;
  uint64_t alignment;
  uint64_t count;
  uint32_t scalar;
  uint32_t field_count;
  uint32_t enumerator_count;
  uint32_t has_pointers;
} cubind_type_info;
typedef struct cubind_member_info {
  uint32_t size;
  uint32_t in_union;
  const char* name;
  uint64_t offset;
  uint64_t bytes;
  uint32_t bit_offset;
  uint32_t bit_count;
} cubind_member_info;
cubind_status cubind_type_struct(const cubind_field* fields, uint64_t count, uint64_t bytes,
                                 cubind_type* type);
cubind_status cubind_type_enum(cubind_type scalar, const char* const* enumerators, const int64_t* values,
                               uint64_t count, cubind_type* type);
cubind_status cubind_type_array(cubind_type element, uint64_t count, cubind_type* type);
cubind_status cubind_type_swapped(cubind_type scalar, cubind_type* type);
cubind_status cubind_type_find(cubind_module module, const char* name, cubind_type* type);
cubind_status cubind_type_get_info(cubind_type type, cubind_type_info* info);
cubind_status cubind_type_element(cubind_type type, cubind_type* element);
cubind_status cubind_type_field(cubind_type type, uint32_t index, cubind_member_info* info,
                                cubind_type* field_type);
cubind_status cubind_type_enumerator(cubind_type type, uint32_t index, const char** name, int64_t* value);
cubind_status cubind_type_layout(cubind_type type, const char** text);
enum { CUBIND_VALUE_RECORD = 1, CUBIND_VALUE_TUPLE = 2, CUBIND_VALUE_NO_WIDTH = 4, CUBIND_VALUE_INOUT = 8 };
typedef struct cubind_value {
  cubind_type type;
  const void* data;
  const int64_t* shape;
  const int64_t* strides;
  const char* name;
  uint32_t rank;
  uint32_t flags;
} cubind_value;
typedef struct cubind_device_info {
  uint32_t size;
  uint32_t architecture;
  const char* id;
  const char* name;
  uint64_t total_memory;
  uint32_t multiprocessors;
  uint32_t driver_version;
} cubind_device_info;
typedef struct cubind_statistics {
  uint32_t size;
  uint32_t reserved;
  uint64_t bytes_in_use;
  uint64_t allocations_in_use;
  uint64_t allocations;
  uint64_t uploads;
  uint64_t bytes_uploaded;
  uint64_t bytes_downloaded;
  uint64_t bytes_copied;
} cubind_statistics;
cubind_status cubind_device_count(uint32_t* count);
cubind_status cubind_device_at(uint32_t index, cubind_device* device);
cubind_status cubind_device_open(const char* id, cubind_device* device);
cubind_status cubind_device_default(cubind_device* device, const char** warning);
cubind_status cubind_device_get_info(cubind_device device, cubind_device_info* info);
cubind_status cubind_device_get_statistics(cubind_device device, cubind_statistics* statistics);
cubind_status cubind_device_synchronize(cubind_device device);
cubind_status cubind_device_claim(cubind_device device, const char* name, cubind_handle* found);
cubind_status cubind_device_store(cubind_device device, const char* name, cubind_handle data);
cubind_status cubind_device_forget(cubind_device device, const char* name);
typedef struct cubind_header {
  const char* name;
  const char* text;
} cubind_header;
typedef struct cubind_unit {
  const char* text;
  const char* path;
} cubind_unit;
typedef int32_t cubind_compiler;
enum { CUBIND_COMPILER_AUTOMATIC = 0, CUBIND_COMPILER_NVRTC = 1, CUBIND_COMPILER_NVCC = 2 };
typedef struct cubind_source {
  uint32_t size;
  cubind_compiler compiler;
  const char* text;
  const char* path;
  const char* const* options;
  uint64_t option_count;
  const char* const* defines;
  uint64_t define_count;
  const char* const* include_dirs;
  uint64_t include_dir_count;
  const cubind_header* headers;
  uint64_t header_count;
  const char* const* names;
  uint64_t name_count;
  const char* const* types;
  uint64_t type_count;
  const cubind_unit* units;
  uint64_t unit_count;
} cubind_source;
typedef struct cubind_program_info {
  uint32_t size;
  uint32_t target_count;
  const char* const* targets;
  const char* log;
  const char* const* files;
  uint64_t file_count;
} cubind_program_info;
typedef struct cubind_module_info {
  uint32_t size;
  uint32_t typed;
  const char* log;
  const char* const* kernels;
  uint64_t kernel_count;
  const char* const* globals;
  uint64_t global_count;
  const char* const* types;
  uint64_t type_count;
} cubind_module_info;
cubind_status cubind_program_compile(const cubind_source* source, const char* const* targets, uint64_t count,
                                     cubind_program* program);
cubind_status cubind_program_get_info(cubind_program program, cubind_program_info* info);
cubind_status cubind_program_save(cubind_program program, const char* path);
cubind_status cubind_program_bytes(cubind_program program, const void** data, uint64_t* bytes);
cubind_status cubind_program_load(const void* data, uint64_t bytes, cubind_program* program);
cubind_status cubind_program_load_file(const char* path, cubind_program* program);
cubind_status cubind_program_image(cubind_program program, const char* target, const void** data,
                                   uint64_t* bytes);
cubind_status cubind_module_compile(cubind_device device, const cubind_source* source, cubind_module* module);
cubind_status cubind_module_load(cubind_device device, const void* image, uint64_t bytes,
                                 const cubind_source* source, cubind_module* module);
cubind_status cubind_module_load_file(cubind_device device, const char* path, const cubind_source* source,
                                      cubind_module* module);
cubind_status cubind_module_load_program(cubind_device device, cubind_program program, cubind_module* module);
cubind_status cubind_module_get_info(cubind_module module, cubind_module_info* info);
cubind_status cubind_module_update(cubind_module module, const cubind_value* values, uint64_t count,
                                   cubind_stream stream);
typedef int32_t cubind_space;
enum { CUBIND_SPACE_DEVICE = 0, CUBIND_SPACE_CONSTANT = 1, CUBIND_SPACE_MANAGED = 2 };
typedef struct cubind_symbol_info {
  uint32_t size;
  cubind_space space;
  const char* path;
  uint64_t bytes;
  uint32_t is_const;
  uint32_t reserved;
} cubind_symbol_info;
cubind_status cubind_module_symbol(cubind_module module, const char* path, cubind_symbol* symbol);
cubind_status cubind_symbol_get_info(cubind_symbol symbol, cubind_symbol_info* info);
cubind_status cubind_symbol_type(cubind_symbol symbol, cubind_type* type);
cubind_status cubind_symbol_write(cubind_symbol symbol, const cubind_value* value, cubind_stream stream);
cubind_status cubind_symbol_bind(cubind_symbol symbol, cubind_buffer buffer);
cubind_status cubind_symbol_read(cubind_symbol symbol, const cubind_value* destination, cubind_stream stream);
typedef int32_t cubind_declaration_kind;
enum { CUBIND_DECLARATION_KERNEL = 0, CUBIND_DECLARATION_GLOBAL = 1, CUBIND_DECLARATION_TYPE = 2 };
typedef struct cubind_declaration_info {
  uint32_t size;
  cubind_declaration_kind kind;
  const char* name;
  uint64_t bytes;
  uint32_t parameter_count;
  uint32_t uses_dynamic_shared;
  cubind_space space;
  uint32_t is_const;
} cubind_declaration_info;
cubind_status cubind_program_declaration_count(cubind_program program, const char* target, uint32_t* count);
cubind_status cubind_program_declaration(cubind_program program, const char* target, uint32_t index,
                                         cubind_declaration_info* info, cubind_type* type);
cubind_status cubind_program_parameter(cubind_program program, const char* target, uint32_t kernel,
                                       uint32_t index, cubind_member_info* info, cubind_type* type);
enum {
  CUBIND_COMPONENT_NVRTC = 0,
  CUBIND_COMPONENT_HEADERS = 1,
  CUBIND_COMPONENT_NVCC = 2,
  CUBIND_COMPONENT_HOST_COMPILER = 3,
  CUBIND_COMPONENT_CACHE = 4
};
cubind_status cubind_component_find(cubind_device device, uint32_t component, const char** path,
                                    uint32_t* version);
enum { CUBIND_MAX_RANK = 32 };
typedef struct cubind_buffer_info {
  uint32_t size;
  uint32_t rank;
  const int64_t* shape;
  const int64_t* strides;
  uint64_t address;
  uint64_t count;
  uint64_t bytes;
  uint32_t contiguous;
  uint32_t owned;
  uint32_t read_only;
  uint32_t is_texture;
} cubind_buffer_info;
cubind_status cubind_buffer_empty(cubind_device device, cubind_type type, const int64_t* shape, uint32_t rank,
                                  cubind_stream stream, cubind_buffer* buffer);
cubind_status cubind_buffer_zeros(cubind_device device, cubind_type type, const int64_t* shape, uint32_t rank,
                                  cubind_stream stream, cubind_buffer* buffer);
cubind_status cubind_buffer_upload(cubind_device device, const cubind_value* value, cubind_type type,
                                   cubind_stream stream, cubind_buffer* buffer);
cubind_status cubind_buffer_get_info(cubind_buffer buffer, cubind_buffer_info* info);
cubind_status cubind_buffer_type(cubind_buffer buffer, cubind_type* element);
cubind_status cubind_buffer_device(cubind_buffer buffer, cubind_device* device);
cubind_status cubind_buffer_write(cubind_buffer buffer, const cubind_value* value, cubind_stream stream);
cubind_status cubind_buffer_read(cubind_buffer buffer, const cubind_value* destination, cubind_stream stream);
cubind_status cubind_buffer_fill(cubind_buffer buffer, const cubind_value* value, cubind_stream stream);
cubind_status cubind_buffer_copy(cubind_buffer to, cubind_buffer from, cubind_stream stream);
cubind_status cubind_buffer_slice(cubind_buffer buffer, uint32_t axis, int64_t start, int64_t count,
                                  int64_t step, cubind_buffer* view);
cubind_status cubind_buffer_index(cubind_buffer buffer, uint32_t axis, int64_t index, cubind_buffer* view);
cubind_status cubind_buffer_field(cubind_buffer buffer, const char* path, cubind_buffer* view);
cubind_status cubind_buffer_reshape(cubind_buffer buffer, const int64_t* shape, uint32_t rank,
                                    cubind_buffer* view);
cubind_status cubind_buffer_transpose(cubind_buffer buffer, cubind_buffer* view);
cubind_status cubind_buffer_view(cubind_buffer buffer, cubind_type type, cubind_buffer* view);
cubind_status cubind_pinned_allocate(cubind_device device, uint64_t bytes, cubind_pinned* pinned,
                                     void** data);
typedef struct cubind_foreign_array {
  uint32_t size;
  uint32_t rank;
  uint64_t address;
  cubind_type type;
  const int64_t* shape;
  const int64_t* strides;
  uint64_t stream;
  void (*release)(void* owner);
  void* owner;
  uint32_t read_only;
  uint32_t reserved;
} cubind_foreign_array;
cubind_status cubind_buffer_wrap(cubind_device device, const cubind_foreign_array* array,
                                 cubind_buffer* buffer);
enum { CUBIND_DLPACK_VERSIONED = 1, CUBIND_DLPACK_READ_ONLY = 2 };
cubind_status cubind_buffer_from_dlpack(cubind_device device, void* tensor, uint32_t flags, uint64_t stream,
                                        cubind_buffer* buffer);
cubind_status cubind_buffer_to_dlpack(cubind_buffer buffer, uint32_t flags, uint64_t stream, void** tensor);
cubind_status cubind_buffer_lend(cubind_buffer buffer, uint64_t stream);
cubind_status cubind_stream_wrap(cubind_device device, uint64_t native, cubind_stream* stream);
cubind_status cubind_stream_native(cubind_stream stream, uint64_t* native);
typedef int32_t cubind_edge;
enum { CUBIND_EDGE_CLAMP = 0, CUBIND_EDGE_BORDER = 1, CUBIND_EDGE_WRAP = 2, CUBIND_EDGE_MIRROR = 3 };
enum {
  CUBIND_TEXTURE_INTERPOLATE = 1,
  CUBIND_TEXTURE_NORMALIZED_COORDINATES = 2,
  CUBIND_TEXTURE_NORMALIZED_VALUES = 4,
  CUBIND_TEXTURE_FETCH = 8
};
typedef struct cubind_texture_options {
  uint32_t size;
  uint32_t flags;
  cubind_edge edge;
  uint32_t reserved;
} cubind_texture_options;
cubind_status cubind_texture_create(cubind_buffer data, const cubind_texture_options* options,
                                    cubind_texture* texture);
cubind_status cubind_jagged_create(cubind_device device, cubind_type element, cubind_jagged* jagged);
cubind_status cubind_jagged_append(cubind_jagged jagged, const cubind_value* rows, uint64_t count);
cubind_status cubind_jagged_count(cubind_jagged jagged, uint64_t* rows);
cubind_status cubind_jagged_pointers(cubind_jagged jagged, cubind_buffer* pointers);
cubind_status cubind_jagged_lengths(cubind_jagged jagged, cubind_buffer* lengths);
cubind_status cubind_snapshot_take(cubind_handle buffer_or_symbol, uint32_t deep, cubind_stream stream,
                                   cubind_snapshot* snapshot);
cubind_status cubind_snapshot_root(cubind_snapshot snapshot, cubind_value* value);
cubind_status cubind_snapshot_follow(cubind_snapshot snapshot, const void* pointer, cubind_value* value);
cubind_status cubind_snapshot_read(cubind_snapshot snapshot, const cubind_value* source,
                                   const cubind_value* destination);
enum {
  CUBIND_LAUNCH_OVER = 1,
  CUBIND_LAUNCH_SHARED = 2,
  CUBIND_LAUNCH_ALL_AXES = 4,
  CUBIND_LAUNCH_COOPERATIVE = 8
};
typedef struct cubind_launch_config {
  uint32_t size;
  uint32_t flags;
  uint64_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
  cubind_stream stream;
  uint32_t cluster[3];
  uint32_t reserved;
} cubind_launch_config;
typedef struct cubind_kernel_info {
  uint32_t size;
  uint32_t parameter_count;
  const char* name;
  uint32_t max_threads;
  uint32_t max_shared_bytes;
  uint32_t uses_dynamic_shared;
  uint32_t registers;
  uint32_t static_shared_bytes;
  uint32_t local_bytes;
} cubind_kernel_info;
cubind_status cubind_module_kernel(cubind_module module, const char* name, cubind_kernel* kernel);
cubind_status cubind_kernel_get_info(cubind_kernel kernel, cubind_kernel_info* info);
cubind_status cubind_kernel_parameter(cubind_kernel kernel, uint32_t index, cubind_member_info* info,
                                      cubind_type* type);
cubind_status cubind_kernel_occupancy(cubind_kernel kernel, uint32_t threads, uint32_t shared_bytes,
                                      uint32_t* blocks);
cubind_status cubind_kernel_launch(cubind_kernel kernel, const cubind_launch_config* config,
                                   const cubind_value* arguments, uint64_t count);
cubind_status cubind_kernel_bind(cubind_kernel kernel, const cubind_launch_config* config,
                                 const cubind_value* arguments, uint64_t count, cubind_launch* launch);
cubind_status cubind_launch_run(cubind_launch launch);
cubind_status cubind_launch_run_with(cubind_launch launch, const cubind_value* arguments, uint64_t count);
cubind_status cubind_launch_repeat(cubind_launch launch, uint64_t times);
cubind_status cubind_graph_begin(cubind_device device, cubind_graph* graph);
cubind_status cubind_graph_end(cubind_graph graph);
cubind_status cubind_graph_launch(cubind_graph graph, uint64_t times, cubind_stream stream);
cubind_status cubind_stream_create(cubind_device device, cubind_stream* stream);
cubind_status cubind_stream_synchronize(cubind_stream stream);
cubind_status cubind_stream_is_done(cubind_stream stream, uint32_t* done);
cubind_status cubind_stream_wait(cubind_stream stream, cubind_event event);
cubind_status cubind_event_create(cubind_device device, cubind_stream stream, cubind_event* event);
cubind_status cubind_event_record(cubind_event event, cubind_stream stream);
cubind_status cubind_event_synchronize(cubind_event event);
cubind_status cubind_event_is_done(cubind_event event, uint32_t* done);
cubind_status cubind_event_elapsed(cubind_event start, cubind_event end, double* seconds);
cubind_status cubind_wait(cubind_handle device_stream_or_event, uint32_t milliseconds,
                          cubind_event* unfinished);
#if defined(__GNUC__) && !defined(SWIG)
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
