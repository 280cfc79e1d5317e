/* One copy of each distinct run of bytes, so that equal texts have equal pointers.
 * A zeroed Interner is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

typedef struct Interner {
  Map by_hash;
  Arena arena;
  uint64_t size; /* about the memory that it takes */
  /* Asked before each new copy, unless NULL. */
  bool (*may_grow)(void *context, uint64_t size);
  void *context;
} Interner;

/* The copy is aligned to 8, ends in a NUL and lives as long as the interner. NULL without
 * memory, or if `may_grow` refuses. */
const char *intern(Interner *interner, const void *data, size_t size);
const char *intern_string(Interner *interner, const char *text);
/* NULL when these bytes were never interned. */
const char *intern_find(const Interner *interner, const void *data, size_t size);
size_t interned_size(const char *interned);
/* A pointer that the owner may attach to an interned text, NULL at first: this makes an Interner a
 * map with byte keys. */
void **interned_attachment(const char *interned);
void interner_free(Interner *interner);
