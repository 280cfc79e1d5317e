/* Finds which of several plain texts a line holds. Most lines hold none, and are told apart in one
 * pass over their pairs of bytes. A zeroed Needles is empty. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

typedef struct Needle {
  const char *text;
  size_t size;
  size_t rare;   /* where its least common pair of bytes is */
  uint8_t group; /* a bit that it shares with few others */
  int tag;       /* the caller's own */
} Needle;

typedef struct Needles {
  ARRAY(Needle) list;
  uint8_t *groups_by_pair;
  unsigned pair_count;
  uint8_t short_group; /* set if a needle is too short to have a pair */
  Arena texts;
} Needles;

/* Every line holds the empty text. False without memory. */
bool needles_add(Needles *needles, const char *text, size_t size, int tag);
/* The first needle added that the line holds, with its offset in *at; or NULL. */
const Needle *needles_find(const Needles *needles, const char *line, size_t size, size_t *at);
void needles_free(Needles *needles);
