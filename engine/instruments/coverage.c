#include "instruments/coverage.h"

#include <string.h>

enum { REMEMBERED = 256 };
/* A key is spelled as its kind and its bits, and then its text if it has one. */
enum { KEY_HEAD = 1 + sizeof(int64_t) };

static bool spell_keys(Bytes *bytes, const Keys *keys) {
  bytes->count = 0;
  for (const Value *key = keys->values; key < keys->values + keys->count; key++) {
    size_t size = key->kind == VALUE_TEXT ? key->size : 0;
    int64_t bits = key->kind == VALUE_TEXT || key->kind == VALUE_NIL ? (int64_t)size : key->integer;
    if (!array_reserve(bytes, KEY_HEAD))
      return false;
    bytes->items[bytes->count] = (uint8_t)key->kind;
    memcpy(bytes->items + bytes->count + 1, &bits, sizeof bits);
    bytes->count += KEY_HEAD;
    if (size && !bytes_append(bytes, key->text, size))
      return false;
  }
  return true;
}

/* The copy's texts are those in `spelled`, which outlast the event. */
static void copy_keys(Keys *copy, const Keys *keys, const char *spelled) {
  copy->count = keys->count;
  for (size_t i = 0; i < keys->count; i++) {
    Value *key = &copy->values[i];
    *key = keys->values[i];
    spelled += KEY_HEAD;
    if (key->kind == VALUE_TEXT) {
      key->text = spelled;
      spelled += key->size;
    }
  }
}

static Stretches *stretches_of(Coverage *coverage, const Keys *keys) {
  Keys *last = &coverage->last_keys;
  if (coverage->known && last->count == keys->count && keys_equal(last->values, keys))
    return coverage->known;
  Bytes *key = &coverage->key;
  const char *spelled =
      spell_keys(key, keys) ? intern(&coverage->by_keys, key->items, key->count) : NULL;
  if (!spelled)
    return NULL;
  void **attached = interned_attachment(spelled);
  if (!*attached) {
    Stretches *stretches = arena_alloc(&coverage->by_keys.arena, 1, sizeof *stretches);
    if (stretches && array_push(&coverage->all, stretches))
      *attached = stretches;
  }
  copy_keys(last, keys, spelled);
  return coverage->known = *attached;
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
  if (after < known->count)
    memmove(items + first + 1, items + after, (known->count - after) * sizeof *items);
  items[first] = joined;
  known->count = known->count - (after - first) + 1;
  for (size_t i = first ? first : 1; i < known->count; i++)
    items[i].before = covered_through(items[i - 1]);
  coverage->joined = first;
  return true;
}

/* Returns the first stretch that ends after `time`, or `last`. A window moves on by little. */
static size_t first_after(Stretches *known, size_t last, int64_t time) {
  enum { STEPS = 4 };
  const Stretch *items = known->items;
  size_t low = known->hint < last && items[known->hint].to <= time ? known->hint : 0;
  size_t high = last - low > STEPS && items[low + STEPS].to > time ? low + STEPS : last;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (items[middle].to <= time)
      low = middle + 1;
    else
      high = middle;
  }
  known->hint = low ? low - 1 : 0;
  return low;
}

int64_t covered_since(Stretches *known, size_t last, int64_t from) {
  const Stretch *items = known->items;
  size_t low = first_after(known, last, from);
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
  coverage->known = NULL;
}
