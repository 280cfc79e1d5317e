/* What an instrument holds: a cell for each scope and combination of keys. */
#pragma once

#include "core/filter.h"
#include "instruments/tally.h"

enum { KEY_LIMIT = 8, CELL_LIMIT = 4 * 1024 * 1024 };

/* A histogram's bucket is the sign, the exponent and the top ten mantissa bits of a double, which
 * makes it 0.1 % wide. lua/gcm/result/histogram.lua reads the same numbering. */
enum { BUCKET_SHIFT = 42 };

typedef struct Keys {
  Value values[KEY_LIMIT];
  size_t count;
} Keys;

static inline bool is_same_key(const Value *kept, const Value *key) {
  if (kept->kind != key->kind)
    return values_equal(*kept, *key);
  if (kept->kind == VALUE_TEXT)
    return kept->size == key->size &&
           (kept->text == key->text || !key->size || memcmp(kept->text, key->text, key->size) == 0);
  return kept->integer == key->integer || kept->kind == VALUE_NIL;
}

/* `kept` has as many values as `keys`. */
static inline bool keys_equal(const Value *kept, const Keys *keys) {
  for (size_t i = 0; i < keys->count; i++)
    if (!is_same_key(&kept[i], &keys->values[i]))
      return false;
  return true;
}

typedef struct Cell {
  struct Cell *same_hash;
  struct Cell *older; /* in the same scope */
  uint64_t count;
  /* All integers, until a real is added or the total overflows. */
  Value total;
  Value min;
  Value max;
  Map *buckets; /* of a histogram; NULL while all its numbers are in the bucket of `min` */
  ScopeId scope;
  uint32_t key_count;
  Value keys[];
} Cell;

/* A zeroed one is empty. */
typedef struct Cells {
  bool bucketed;
  Map by_hash; /* of the cells that have keys */
  ARRAY(Cell *) newest_by_scope;
  Arena arena;
  size_t count;
  size_t buckets_size; /* of all cells */
  /* Cells by the bits of their keys, a text's being its address. Texts mostly come from a table of
   * names, so this finds a cell without hashing them. */
  Cell **recent;
  size_t recent_size; /* 0 or a power of two */
} Cells;

/* `number` is an integer or a finite real. False with the recording's error set. */
bool cells_add(Recording *recording, Cells *cells, ScopeId scope, const Keys *keys, Value number);
/* Adds to the total of cells without buckets. The tally is not empty. */
bool cells_add_tally(Recording *recording, Cells *cells, const Keys *keys, Tally tally);
/* The cell with the scope and keys of `like`, which may be of another instrument; or NULL. */
const Cell *cells_find_like(const Cells *cells, const Cell *like);
/* Follow `older` for the rest. */
const Cell *cells_newest(const Cells *cells, ScopeId scope);
/* Adds what one cell holds to another, apart from its buckets. */
void cell_absorb(Cell *into, const Cell *cell);
uint64_t bucket_of(Value number);
/* The memory that they take. */
size_t cells_size(const Cells *cells);
void cells_free(Cells *cells);
