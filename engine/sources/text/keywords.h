/* Finds plain texts in a line, or in many lines at once. Each text has a fingerprint of a few of
 * its bytes, and is compared only where that occurs. A zeroed Keywords is empty. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

enum { FINGERPRINT_SIZE = 4, KEYWORD_GROUPS = 8 };

typedef struct Keyword {
  const char *text;
  size_t size;
  size_t rare;         /* where its fingerprint is */
  uint32_t print;      /* its fingerprint */
  uint32_t print_mask; /* the bytes of that which it has */
  size_t sibling;      /* 1 + the index of the one before it in its group, or 0 */
  unsigned group;
  int tag; /* the caller's own */
} Keyword;

typedef struct Keywords {
  ARRAY(Keyword) list;
  size_t first_empty;           /* 1 + an index, or 0 */
  size_t lasts[KEYWORD_GROUPS]; /* the same */
  unsigned fingerprint_count;
  /* A bit for each group that a fingerprint could be of: by the low and the high half of each of
   * its bytes for vector instructions, and else by its first two bytes. */
  uint8_t groups_by_half[FINGERPRINT_SIZE][2][16];
  uint8_t *groups_by_pair;
  Arena texts;
} Keywords;

typedef struct Found {
  const Keyword *keyword; /* or NULL */
  const char *at;
} Found;

/* Every line holds the empty text. False without memory. */
bool keywords_add(Keywords *keywords, const char *text, size_t size, int tag);
/* The first keyword added that the line holds. */
Found keywords_find(const Keywords *keywords, const char *line, size_t size);
/* The same for the first of several lines that holds any. */
Found keywords_search(const Keywords *keywords, const char *text, size_t size, char ending);
void keywords_free(Keywords *keywords);

/* Spares the search if what was found `before` the line was unwrapped is still in it. */
static inline Found keywords_find_again(const Keywords *keywords, const char *line, size_t size,
                                        Found before) {
  size_t at = (uintptr_t)before.at - (uintptr_t)line;
  bool is_there = before.keyword && at <= size && before.keyword->size <= size - at;
  return is_there ? before : keywords_find(keywords, line, size);
}
