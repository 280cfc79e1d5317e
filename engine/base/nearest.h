/* Finds the name that a misspelt one was meant to be. */
#pragma once

#include <stddef.h>

/* Set `wanted` and zero the rest. */
typedef struct Nearest {
  const char *wanted;
  const char *best; /* NULL until something was considered */
  size_t distance;
} Nearest;

void nearest_consider(Nearest *nearest, const char *name);
