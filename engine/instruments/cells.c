#include "instruments/cells.h"

#include <string.h>

#include "core/filter.h"

enum { RECENT_PER_CELL = 8, MOST_RECENT = 1 << 16 };

static uint64_t hash_keys(ScopeId scope, const Keys *keys) {
  uint64_t hash = scope;
  for (size_t i = 0; i < keys->count; i++) {
    const Value *key = &keys->values[i];
    uint64_t bits = key->kind == VALUE_TEXT    ? hash_bytes(key->text, key->size)
                    : key->kind == VALUE_STACK ? (uintptr_t)key->stack
                    : key->kind == VALUE_NIL   ? UINT64_MAX
                                               : (uint64_t)key->integer;
    hash = hash_mix(hash + 1) ^ bits;
  }
  return hash;
}

static bool is_cell_of(const Cell *cell, ScopeId scope, const Keys *keys) {
  if (cell->scope != scope || cell->key_count != keys->count)
    return false;
  for (size_t i = 0; i < keys->count; i++)
    if (!values_equal(cell->keys[i], keys->values[i]))
      return false;
  return true;
}

static const char *keep_text(const Recording *recording, Cells *cells, Value key) {
  const char *known = intern_find(&recording->strings, key.text, key.size);
  return known ? known : arena_copy(&cells->arena, key.text, key.size);
}

static bool grow_recent(Cells *cells) {
  if (cells->count * RECENT_PER_CELL <= cells->recent_size || cells->recent_size == MOST_RECENT)
    return true;
  size_t size = cells->recent_size ? cells->recent_size * 2 : RECENT_PER_CELL;
  Cell **recent = calloc(size, sizeof *recent);
  if (!recent)
    return false;
  free(cells->recent);
  cells->recent = recent;
  cells->recent_size = size;
  return true;
}

static Cell *new_cell(const Recording *recording, Cells *cells, ScopeId scope, const Keys *keys,
                      uint64_t hash) {
  Cell *cell = arena_alloc(&cells->arena, 1, sizeof *cell + keys->count * sizeof(Value));
  if (!cell)
    return NULL;
  cell->same_hash = map_get_pointer(&cells->by_hash, hash);
  cell->older = map_get_pointer(&cells->newest_by_scope, scope);
  cell->scope = scope;
  cell->key_count = (uint32_t)keys->count;
  for (size_t i = 0; i < keys->count; i++) {
    Value *key = &cell->keys[i];
    *key = keys->values[i];
    if (key->kind == VALUE_TEXT && !(key->text = keep_text(recording, cells, *key)))
      return NULL;
  }
  cells->count++;
  bool linked = grow_recent(cells) && map_put_pointer(&cells->newest_by_scope, scope, cell) &&
                map_put_pointer(&cells->by_hash, hash, cell);
  return linked ? cell : NULL;
}

static Cell *look_up(const Cells *cells, ScopeId scope, const Keys *keys, uint64_t hash) {
  Cell *cell = map_get_pointer(&cells->by_hash, hash);
  while (cell && !is_cell_of(cell, scope, keys))
    cell = cell->same_hash;
  return cell;
}

const Cell *cells_find_like(const Cells *cells, const Cell *like) {
  Keys keys;
  keys.count = like->key_count;
  memcpy(keys.values, like->keys, keys.count * sizeof(Value));
  return look_up(cells, like->scope, &keys, hash_keys(like->scope, &keys));
}

static __attribute__((noinline)) Cell *find_cell(Recording *recording, Cells *cells, ScopeId scope,
                                                 const Keys *keys) {
  uint64_t hash = hash_keys(scope, keys);
  Cell *cell = look_up(cells, scope, keys, hash);
  if (!cell && cells->count >= CELL_LIMIT)
    error_set(&recording->error, GCM_USAGE,
              "an instrument has more than the limit of %d keys over all scopes; use coarser ones",
              CELL_LIMIT);
  else if (!cell && !(cell = new_cell(recording, cells, scope, keys, hash)))
    error_no_memory(&recording->error);
  return cell;
}

static bool has_same_bits(const Cell *cell, ScopeId scope, const Keys *keys) {
  if (cell->scope != scope || cell->key_count != keys->count)
    return false;
  uint64_t difference = 0;
  for (size_t i = 0; i < keys->count; i++) {
    Value kept = cell->keys[i], key = keys->values[i];
    difference |=
        (uint64_t)(kept.integer ^ key.integer) | (kept.kind ^ key.kind) | (kept.size ^ key.size);
  }
  return !difference;
}

static Cell *get_cell(Recording *recording, Cells *cells, ScopeId scope, const Keys *keys) {
  uint64_t bits = scope;
  for (size_t i = 0; i < keys->count; i++)
    bits = bits * 0x9e3779b1u + (uint64_t)keys->values[i].integer;
  size_t hash = (size_t)hash_mix(bits);
  Cell *cell = cells->recent ? cells->recent[hash & (cells->recent_size - 1)] : NULL;
  if (cell && has_same_bits(cell, scope, keys))
    return cell;
  cell = find_cell(recording, cells, scope, keys);
  if (cell && cells->recent)
    cells->recent[hash & (cells->recent_size - 1)] = cell;
  return cell;
}

static double real_of(Value number) {
  return number.kind == VALUE_REAL ? number.real : (double)number.integer;
}

static void accumulate(Cell *cell, Value number) {
  int64_t total;
  if (cell->count++ == 0) {
    cell->total = cell->min = cell->max = number;
  } else if (number.kind == VALUE_INTEGER && cell->total.kind == VALUE_INTEGER &&
             !__builtin_add_overflow(cell->total.integer, number.integer, &total)) {
    cell->total.integer = total;
    if (number.integer < cell->min.integer)
      cell->min = number;
    if (number.integer > cell->max.integer)
      cell->max = number;
  } else {
    cell->total = value_real(real_of(cell->total) + real_of(number));
    if (real_of(number) < real_of(cell->min))
      cell->min = number;
    if (real_of(number) > real_of(cell->max))
      cell->max = number;
  }
}

static bool count_in_bucket(Cells *cells, Map *buckets, double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  uint64_t bucket = bits >> BUCKET_SHIFT;
  MapSlot *slot = buckets->count ? map_slot(buckets, bucket) : NULL;
  if (slot && slot->value) {
    slot->value++;
    return true;
  }
  size_t before = map_size(buckets);
  bool counted = map_put(buckets, bucket, 1);
  cells->buckets_size += map_size(buckets) - before;
  return counted;
}

bool cells_add(Recording *recording, Cells *cells, ScopeId scope, const Keys *keys, Value number) {
  Cell *cell = get_cell(recording, cells, scope, keys);
  if (!cell)
    return false;
  accumulate(cell, number);
  return !cells->bucketed || count_in_bucket(cells, &cell->buckets, real_of(number)) ||
         error_no_memory(&recording->error);
}

const Cell *cells_newest(const Cells *cells, ScopeId scope) {
  return map_get_pointer(&cells->newest_by_scope, scope);
}

size_t cells_size(const Cells *cells) {
  return cells->arena.size + map_size(&cells->by_hash) + map_size(&cells->newest_by_scope) +
         cells->buckets_size + cells->recent_size * sizeof(Cell *);
}

void cells_free(Cells *cells) {
  for (size_t i = 0; i < cells->newest_by_scope.capacity; i++)
    for (Cell *cell = (Cell *)(uintptr_t)cells->newest_by_scope.slots[i].value; cell;
         cell = cell->older)
      map_free(&cell->buckets);
  free(cells->recent);
  map_free(&cells->by_hash);
  map_free(&cells->newest_by_scope);
  arena_free(&cells->arena);
  *cells = (Cells){.bucketed = cells->bucketed};
}

bool cells_add_tally(Recording *recording, Cells *cells, const Keys *keys, Tally tally) {
  Cell *cell = get_cell(recording, cells, SCOPE_TOTAL, keys);
  if (!cell)
    return false;
  /* The extremes go in as two numbers; the rest of the total and of the count follow. */
  uint64_t count = cell->count + tally.count;
  accumulate(cell, value_integer(tally.min));
  accumulate(cell, value_integer(tally.max));
  Value min = cell->min;
  Value max = cell->max;
  accumulate(cell, value_integer(tally.total - tally.max - tally.min));
  cell->min = min;
  cell->max = max;
  cell->count = count;
  return true;
}
