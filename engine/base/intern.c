#include "base/intern.h"

#include <string.h>

typedef struct Entry {
  struct Entry *same_hash;
  void *attachment;
  uint64_t size;
  char bytes[];
} Entry;

static Entry *entry_of(const char *interned) {
  return (Entry *)((uintptr_t)interned - offsetof(Entry, bytes));
}

static const char *find(const Entry *entry, const void *data, size_t size) {
  for (; entry; entry = entry->same_hash)
    if (entry->size == size && (size == 0 || memcmp(entry->bytes, data, size) == 0))
      return entry->bytes;
  return NULL;
}

const char *intern_find(const Interner *interner, const void *data, size_t size) {
  return find(map_get_pointer(&interner->by_hash, hash_bytes(data, size)), data, size);
}

const char *intern(Interner *interner, const void *data, size_t size) {
  uint64_t hash = hash_bytes(data, size);
  Entry *first = map_get_pointer(&interner->by_hash, hash);
  const char *known = find(first, data, size);
  if (known)
    return known;
  interner->size += sizeof(Entry) + size + 4 * sizeof(MapSlot);
  if (interner->may_grow && !interner->may_grow(interner->context, interner->size))
    return NULL;
  Entry *entry = arena_alloc(&interner->arena, 1, sizeof *entry + size + 1);
  if (!entry || !map_put_pointer(&interner->by_hash, hash, entry))
    return NULL;
  entry->same_hash = first;
  entry->size = size;
  if (size)
    memcpy(entry->bytes, data, size);
  return entry->bytes;
}

const char *intern_string(Interner *interner, const char *text) {
  return intern(interner, text, strlen(text));
}

size_t interned_size(const char *interned) {
  return (size_t)entry_of(interned)->size;
}

void **interned_attachment(const char *interned) {
  return &entry_of(interned)->attachment;
}

void interner_free(Interner *interner) {
  map_free(&interner->by_hash);
  arena_free(&interner->arena);
  interner->size = 0;
}
