/* The time that spans have covered so far, for each combination of keys. Spans arrive about when
 * they end, so only the latest stretches are remembered. */
#pragma once

#include "instruments/cells.h"

typedef struct Stretch {
  int64_t from;
  int64_t to;
} Stretch;

typedef ARRAY(Stretch) Stretches;

/* A zeroed one is empty. */
typedef struct Coverage {
  Interner by_keys; /* each has its disjoint Stretches attached, in order */
  ARRAY(Stretches *) all;
  size_t stretches; /* room for them, over all keys */
  Bytes key;
  Stretches fresh; /* what the last span added */
} Coverage;

/* Sets `fresh`. False without memory. */
bool coverage_add(Coverage *coverage, const Keys *keys, Stretch span);
/* The memory that it takes. */
size_t coverage_size(const Coverage *coverage);
void coverage_free(Coverage *coverage);
