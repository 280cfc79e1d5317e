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

static void forget_old(Stretches *known, int64_t memory) {
  size_t half = known->count / 2;
  Stretch *items = known->items;
  if (half < REMEMBERED || time_between(items[half].to, items[known->count - 1].to) < memory)
    return;
  known->count -= half;
  memmove(items, items + half, known->count * sizeof *items);
}

static int64_t covered_through(Stretch stretch) {
  return time_add(stretch.before, time_between(stretch.from, stretch.to));
}

bool coverage_add(Coverage *coverage, const Keys *keys, int64_t from, int64_t to) {
  Stretches *known = stretches_of(coverage, keys);
  Stretches *fresh = &coverage->fresh;
  fresh->count = 0;
  size_t room = known ? known->capacity : 0;
  if (!known || !array_reserve(known, 1) || !array_reserve(fresh, known->count + 1))
    return false;
  coverage->stretches += known->capacity - room;
  forget_old(known, coverage->memory);
  Stretch *items = known->items;
  size_t after = known->count;
  while (after && items[after - 1].from > to)
    after--;
  size_t first = after;
  Stretch joined = {from, to, 0};
  for (; first && items[first - 1].to >= from; first--) {
    Stretch met = items[first - 1];
    if (met.to < to)
      fresh->items[fresh->count++] = (Stretch){met.to, to, 0};
    to = met.from;
    joined.from = met.from < joined.from ? met.from : joined.from;
    joined.to = met.to > joined.to ? met.to : joined.to;
  }
  if (from < to)
    fresh->items[fresh->count++] = (Stretch){from, to, 0};
  memmove(items + first + 1, items + after, (known->count - after) * sizeof *items);
  items[first] = joined;
  known->count = known->count - (after - first) + 1;
  for (size_t i = first ? first : 1; i < known->count; i++)
    items[i].before = covered_through(items[i - 1]);
  coverage->known = known;
  coverage->joined = first;
  return true;
}

int64_t covered_since(const Stretches *known, size_t last, int64_t from) {
  const Stretch *items = known->items;
  size_t low = 0;
  for (size_t high = last; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (items[middle].to <= from)
      low = middle + 1;
    else
      high = middle;
  }
  int64_t cut_off = from > items[low].from ? time_between(items[low].from, from) : 0;
  return covered_through(items[last]) - time_add(items[low].before, cut_off);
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
