/* Finds which of several plain texts a line holds. Most lines hold none, and are told apart in one
 * pass. A zeroed Needles is empty. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

typedef uint8_t Lanes __attribute__((vector_size(16), aligned(1)));

typedef struct Needle {
  const char *text;
  size_t size;
  size_t rare; /* where its least common pair of bytes is */
  int tag;     /* the caller's own */
} Needle;

typedef struct BytePair {
  Lanes first;
  Lanes second;
} BytePair;

typedef struct Needles {
  ARRAY(Needle) list;
  ARRAY(BytePair) pairs;
  bool has_short; /* one is too short for a pair */
  Arena texts;
} Needles;

/* Every line holds the empty text. False without memory. */
bool needles_add(Needles *needles, const char *text, size_t size, int tag);
/* The first needle added that the line holds, with its offset in *at; or NULL. */
const Needle *needles_find(const Needles *needles, const char *line, size_t size, size_t *at);
void needles_free(Needles *needles);
