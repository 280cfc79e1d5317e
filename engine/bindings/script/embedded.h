/* The Lua library and the shipped metrics, precompiled by engine/make/embed.lua. */
#pragma once

#include <stddef.h>

typedef struct EmbeddedModule {
  const char *name;
  const char *code;
  size_t size;
} EmbeddedModule;

/* Sorted by name. */
extern const EmbeddedModule embedded_modules[];
extern const size_t embedded_module_count;
