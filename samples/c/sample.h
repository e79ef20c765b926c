#ifndef CUBIND_SAMPLE_H
#define CUBIND_SAMPLE_H

#include <cubind.h>
#include <stdio.h>
#include <stdlib.h>

/* The samples run from the project's root. */
#define KERNELS "samples/kernels/"

static inline void check(cubind_status status) {
  if (status == CUBIND_OK) return;
  fprintf(stderr, "%s\n", cubind_last_error());
  exit(EXIT_FAILURE);
}

static inline void expect(int is_right) {
  if (is_right) return;
  fputs("wrong result\n", stderr);
  exit(EXIT_FAILURE);
}

static inline void print_devices(void) {
  uint32_t count;
  check(cubind_device_count(&count));
  for (uint32_t i = 0; i < count; ++i) {
    cubind_device device;
    cubind_device_info info = {sizeof info};
    check(cubind_device_at(i, &device));
    check(cubind_device_get_info(device, &info));
    printf("%s %s%s", i ? "," : "devices:", info.id, i + 1 == count ? "\n" : "");
    check(cubind_release(device));
  }
}

/* Handles may be released in any order. */
#define RELEASE(...)                                                                                 \
  do {                                                                                               \
    const cubind_handle handles[] = {__VA_ARGS__};                                                   \
    for (size_t h = 0; h < sizeof handles / sizeof *handles; ++h) check(cubind_release(handles[h])); \
  } while (0)

#endif
