/* C++ names as perf prints them: without parameter lists. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Demangled {
  char text[4096]; /* a longer name is cut */
  size_t size;
} Demangled;

/* False if the name is to be shown as it is. */
bool demangle(const char *name, Demangled *demangled);
