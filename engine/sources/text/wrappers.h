/* What terminals and log collectors put around a program's lines. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Wrapper {
  size_t size;     /* of the prefixes */
  uint64_t sender; /* a hash of the container or program that they name, or 0 */
  bool partial;    /* the stream's next record continues the line */
  bool on_stderr;
} Wrapper;

/* A line that holds none of these and no formatting is whole, and only loses bytes at its ends. */
#define WRAPPER_MARKS                                                                              \
  { "{\"log\":", "stdout P", "stderr P" }

/* The prefixes of kubectl, CRI, docker compose, journald and syslog. */
Wrapper wrapper_find_prefixes(const char *text, size_t size);

/* Decodes a record of Docker's json-file into `out`, which holds `size` bytes. False if the text is
 * no such record. */
bool wrapper_open_docker(const char *text, size_t size, char *out, size_t *out_size,
                         Wrapper *wrapper);

/* Colour codes, and the no-break spaces and escaped arrows of text that was copied from a web page.
 * They are undone in place, and the new size is returned. */
bool wrapper_has_formatting(const char *text, size_t size);
size_t wrapper_remove_formatting(char *text, size_t size);
