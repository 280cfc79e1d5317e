#include "instruments/cells.h"

#include <string.h>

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

static inline bool is_cell_of(const Cell *cell, ScopeId scope, const Keys *keys) {
  return cell->scope == scope && cell->key_count == keys->count && keys_equal(cell->keys, keys);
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
  while (cells->newest_by_scope.count <= scope)
    if (!array_push(&cells->newest_by_scope, NULL))
      return NULL;
  cell->same_hash = map_get_pointer(&cells->by_hash, hash);
  cell->older = cells->newest_by_scope.items[scope];
  cell->scope = scope;
  cell->key_count = (uint32_t)keys->count;
  for (size_t i = 0; i < keys->count; i++) {
    Value *key = &cell->keys[i];
    *key = keys->values[i];
    if (key->kind == VALUE_TEXT && !(key->text = keep_text(recording, cells, *key)))
      return NULL;
  }
  cells->count++;
  cells->newest_by_scope.items[scope] = cell;
  bool linked =
      !keys->count || (grow_recent(cells) && map_put_pointer(&cells->by_hash, hash, cell));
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

static Cell *get_cell(Recording *recording, Cells *cells, ScopeId scope, const Keys *keys) {
  /* An instrument without keys has one cell in each scope. */
  if (!keys->count && cells_newest(cells, scope))
    return cells->newest_by_scope.items[scope];
  uint64_t bits = scope;
  for (size_t i = 0; i < keys->count; i++)
    bits = bits * 0x9e3779b1u + (uint64_t)keys->values[i].integer;
  size_t hash = (size_t)hash_mix(bits);
  Cell *cell = cells->recent ? cells->recent[hash & (cells->recent_size - 1)] : NULL;
  if (cell && is_cell_of(cell, scope, keys))
    return cell;
  cell = find_cell(recording, cells, scope, keys);
  if (cell && cells->recent)
    cells->recent[hash & (cells->recent_size - 1)] = cell;
  return cell;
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

uint64_t bucket_of(Value number) {
  double real = real_of(number);
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits >> BUCKET_SHIFT;
}

static bool add_bucket(Cells *cells, Map *buckets, uint64_t bucket, uint64_t count) {
  size_t before = map_size(buckets);
  bool added = map_put(buckets, bucket, count);
  cells->buckets_size += map_size(buckets) - before;
  return added;
}

/* This comes before the cell's count and extremes take the number. */
static bool count_in_bucket(Cells *cells, Cell *cell, Value number) {
  uint64_t bucket = bucket_of(number);
  if (!cell->buckets) {
    if (!cell->count || bucket == bucket_of(cell->min))
      return true;
    Map *buckets = arena_alloc(&cells->arena, 1, sizeof *buckets);
    if (!buckets || !add_bucket(cells, buckets, bucket_of(cell->min), cell->count))
      return false;
    cell->buckets = buckets;
  }
  MapSlot *slot = map_slot(cell->buckets, bucket);
  if (!slot->value)
    return add_bucket(cells, cell->buckets, bucket, 1);
  slot->value++;
  return true;
}

bool cells_add(Recording *recording, Cells *cells, ScopeId scope, const Keys *keys, Value number) {
  Cell *cell = get_cell(recording, cells, scope, keys);
  if (!cell)
    return false;
  if (cells->bucketed && !count_in_bucket(cells, cell, number))
    return error_no_memory(&recording->error);
  accumulate(cell, number);
  return true;
}

const Cell *cells_newest(const Cells *cells, ScopeId scope) {
  return scope < cells->newest_by_scope.count ? cells->newest_by_scope.items[scope] : NULL;
}

size_t cells_size(const Cells *cells) {
  return cells->arena.size + map_size(&cells->by_hash) + cells->buckets_size +
         (cells->newest_by_scope.capacity + cells->recent_size) * sizeof(Cell *);
}

void cells_free(Cells *cells) {
  for (size_t i = 0; cells->bucketed && i < cells->newest_by_scope.count; i++)
    for (Cell *cell = cells->newest_by_scope.items[i]; cell; cell = cell->older)
      if (cell->buckets)
        map_free(cell->buckets);
  free(cells->recent);
  map_free(&cells->by_hash);
  array_free(&cells->newest_by_scope);
  arena_free(&cells->arena);
  *cells = (Cells){.bucketed = cells->bucketed};
}

static bool is_less(Value a, Value b) {
  bool are_integers = a.kind == VALUE_INTEGER && b.kind == VALUE_INTEGER;
  return are_integers ? a.integer < b.integer : real_of(a) < real_of(b);
}

void cell_absorb(Cell *into, const Cell *cell) {
  Value min = into->count && is_less(into->min, cell->min) ? into->min : cell->min;
  Value max = into->count && is_less(cell->max, into->max) ? into->max : cell->max;
  accumulate(into, cell->total);
  into->count += cell->count - 1;
  into->min = min;
  into->max = max;
}

bool cells_add_tally(Recording *recording, Cells *cells, const Keys *keys, Tally tally) {
  Cell *cell = get_cell(recording, cells, SCOPE_TOTAL, keys);
  if (!cell)
    return false;
  cell_absorb(cell, &(Cell){.count = tally.count,
                            .total = value_integer(tally.total),
                            .min = value_integer(tally.min),
                            .max = value_integer(tally.max)});
  return true;
}
