#include "instruments/coverage.h"

#include <string.h>

enum { REMEMBERED = 256 };

static bool spell_keys(Bytes *bytes, const Keys *keys) {
  bytes->count = 0;
  for (const Value *key = keys->values; key < keys->values + keys->count; key++) {
    bool is_text = key->kind == VALUE_TEXT;
    int64_t head[] = {key->kind, is_text ? key->size : key->kind == VALUE_NIL ? 0 : key->integer};
    if (!bytes_append(bytes, head, sizeof head) ||
        (is_text && !bytes_append(bytes, key->text, key->size)))
      return false;
  }
  return true;
}

static Stretches *stretches_of(Coverage *coverage, const Keys *keys) {
  Bytes *key = &coverage->key;
  const char *known =
      spell_keys(key, keys) ? intern(&coverage->by_keys, key->items, key->count) : NULL;
  if (!known)
    return NULL;
  void **attached = interned_attachment(known);
  if (!*attached) {
    Stretches *stretches = arena_alloc(&coverage->by_keys.arena, 1, sizeof *stretches);
    if (stretches && array_push(&coverage->all, stretches))
      *attached = stretches;
  }
  return *attached;
}

bool coverage_add(Coverage *coverage, const Keys *keys, Stretch span) {
  Stretches *known = stretches_of(coverage, keys);
  coverage->fresh.count = 0;
  size_t room = known ? known->capacity : 0;
  if (!known || !array_reserve(known, 1) || !array_reserve(&coverage->fresh, known->count + 1))
    return false;
  coverage->stretches += known->capacity - room;
  Stretch *items = known->items;
  size_t after = known->count;
  while (after && items[after - 1].from > span.to)
    after--;
  size_t first = after;
  Stretch joined = span;
  for (; first && items[first - 1].to >= span.from; first--) {
    Stretch met = items[first - 1];
    if (met.to < span.to)
      coverage->fresh.items[coverage->fresh.count++] = (Stretch){met.to, span.to};
    span.to = met.from;
    joined.from = met.from < joined.from ? met.from : joined.from;
    joined.to = met.to > joined.to ? met.to : joined.to;
  }
  if (span.from < span.to)
    coverage->fresh.items[coverage->fresh.count++] = span;
  memmove(items + first + 1, items + after, (known->count - after) * sizeof *items);
  items[first] = joined;
  known->count = known->count - (after - first) + 1;
  if (known->count == 2 * (size_t)REMEMBERED) {
    memmove(items, items + REMEMBERED, REMEMBERED * sizeof *items);
    known->count = REMEMBERED;
  }
  return true;
}

size_t coverage_size(const Coverage *coverage) {
  return coverage->by_keys.arena.size + map_size(&coverage->by_keys.by_hash) +
         coverage->stretches * sizeof(Stretch);
}

void coverage_free(Coverage *coverage) {
  for (size_t i = 0; i < coverage->all.count; i++)
    array_free(coverage->all.items[i]);
  array_free(&coverage->all);
  array_free(&coverage->key);
  array_free(&coverage->fresh);
  interner_free(&coverage->by_keys);
  coverage->stretches = 0;
}
