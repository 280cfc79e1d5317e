/* The time that spans have covered so far, for each combination of keys. Spans arrive about when
 * they end, so only the latest stretches are remembered. */
#pragma once

#include "instruments/cells.h"

typedef struct Stretch {
  int64_t from;
  int64_t to;
  int64_t before; /* among the known ones, the time that is covered before `from` */
} Stretch;

typedef struct Stretches {
  Stretch *items;
  size_t count;
  size_t capacity;
  size_t hint; /* where covered_since last found its start */
} Stretches;

/* A zeroed one is empty. */
typedef struct Coverage {
  int64_t memory;   /* the owner may set how long a stretch is remembered at least */
  Interner by_keys; /* each has its disjoint Stretches attached, in order */
  ARRAY(Stretches *) all;
  size_t stretches; /* room for them, over all keys */
  Bytes key;
  Keys last_keys;   /* those of the last span */
  Stretches fresh;  /* what it added */
  Stretches *known; /* all that its keys have */
  size_t joined;    /* the one among those that holds the last span */
} Coverage;

/* Sets `fresh`, `known` and `joined`. False without memory. */
bool coverage_add(Coverage *coverage, const Keys *keys, int64_t from, int64_t to);
/* How much time is covered from `from` to the end of the stretch at `last`. */
int64_t covered_since(Stretches *known, size_t last, int64_t from);
/* The memory that it takes. */
size_t coverage_size(const Coverage *coverage);
void coverage_free(Coverage *coverage);
