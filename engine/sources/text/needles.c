#include "sources/text/needles.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Fingerprints are looked for at STRIDE offsets at a time, which takes REACH bytes. */
enum { STRIDE = 32, REACH = STRIDE + FINGERPRINT_SIZE - 1 };

typedef struct Search {
  const Needles *needles;
  const char *text;
  size_t size;
  char ending; /* of lines, until the search is narrowed to one; else 0 */
  Found found;
} Search;

static int rarity(char byte) {
  if (byte >= 'A' && byte <= 'Z')
    return 4;
  if (byte == ' ' || (byte >= '0' && byte <= '9'))
    return 0;
  return byte >= 'a' && byte <= 'z' ? 2 : 1;
}

static size_t rarest_part(const char *text, size_t size) {
  size_t rarest = 0;
  int best = -1;
  for (size_t at = 0; at + FINGERPRINT_SIZE <= size; at++) {
    int score = rarity(text[at]);
    for (size_t index = 0; index < FINGERPRINT_SIZE; index++)
      score += rarity(text[at + index]);
    if (score > best) {
      best = score;
      rarest = at;
    }
  }
  return rarest;
}

static unsigned choose_group(Needles *needles, const Needle *needle) {
  for (size_t index = 0; needle->size >= FINGERPRINT_SIZE && index < needles->list.count; index++) {
    const Needle *other = &needles->list.items[index];
    if (other->size >= FINGERPRINT_SIZE &&
        memcmp(other->text + other->rare, needle->text + needle->rare, FINGERPRINT_SIZE) == 0)
      return other->group;
  }
  return needles->fingerprint_count++ % NEEDLE_GROUPS;
}

/* Beyond the end of a short needle, any byte fits. */
static void add_fingerprint(Needles *needles, const Needle *needle) {
  const uint8_t *bytes = (const uint8_t *)needle->text + needle->rare;
  uint8_t bit = (uint8_t)(1u << needle->group);
  for (size_t at = 0; at < FINGERPRINT_SIZE; at++)
    for (unsigned half = 0; half < 16; half++) {
      if (at >= needle->size || half == (bytes[at] & 15u))
        needles->groups_by_half[at][0][half] |= bit;
      if (at >= needle->size || half == bytes[at] >> 4)
        needles->groups_by_half[at][1][half] |= bit;
    }
  for (unsigned second = 0; second <= UINT8_MAX; second++)
    if (needle->size == 1 || second == bytes[1])
      needles->groups_by_pair[bytes[0] | second << 8] |= bit;
}

bool needles_add(Needles *needles, const char *text, size_t size, int tag) {
  Needle needle = {.size = size, .rare = rarest_part(text, size), .tag = tag};
  if (!(needle.text = arena_copy(&needles->texts, text, size)) ||
      !array_reserve(&needles->list, 1) ||
      (!needles->groups_by_pair && !(needles->groups_by_pair = calloc(UINT16_MAX + 1, 1))))
    return false;
  if (size > 0) {
    needle.group = choose_group(needles, &needle);
    needle.sibling = needles->lasts[needle.group];
    needles->lasts[needle.group] = needles->list.count + 1;
    add_fingerprint(needles, &needle);
  } else if (!needles->first_empty) {
    needles->first_empty = needles->list.count + 1;
  }
  needles->list.items[needles->list.count++] = needle;
  return true;
}

static void take(Search *search, const Needle *needle, size_t at) {
  search->found = (Found){needle, search->text + at};
  const char *end =
      search->ending ? memchr(search->found.at, search->ending, search->size - at) : NULL;
  search->size = end ? (size_t)(end - search->text) : search->size;
  search->ending = 0;
}

/* Tries the needles of `groups` with their fingerprints at `offset`. */
static inline void compare(Search *search, size_t offset, unsigned groups) {
  const Needles *needles = search->needles;
  for (; groups; groups &= groups - 1)
    for (size_t next = needles->lasts[__builtin_ctz(groups)]; next;) {
      const Needle *needle = &needles->list.items[next - 1];
      size_t at = offset - needle->rare, last = needle->size - 1;
      next = needle->sibling;
      if (offset >= needle->rare && at + last < search->size &&
          search->text[at + last] == needle->text[last] && search->text[at] == *needle->text &&
          (!search->found.needle || needle < search->found.needle) &&
          memcmp(search->text + at, needle->text, last) == 0)
        take(search, needle, at);
    }
}

static void search_by_pairs(Search *search) {
  const uint8_t *text = (const uint8_t *)search->text, *by_pair = search->needles->groups_by_pair;
  size_t at = 0;
  for (; at + 1 < search->size; at++)
    compare(search, at, by_pair[text[at] | text[at + 1] << 8]);
  if (at < search->size)
    compare(search, at, by_pair[text[at]]);
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2")))

/* For each of STRIDE offsets, the groups whose fingerprints could be there. */
WITH_AVX2 static inline __m256i groups_at(__m256i tables[FINGERPRINT_SIZE][2], const char *text) {
  const __m256i half = _mm256_set1_epi8(15);
  __m256i groups = _mm256_set1_epi8(-1);
#pragma GCC unroll 4
  for (size_t at = 0; at < FINGERPRINT_SIZE; at++) {
    __m256i bytes = _mm256_loadu_si256((const void *)(text + at));
    groups &= _mm256_shuffle_epi8(tables[at][0], bytes & half) &
              _mm256_shuffle_epi8(tables[at][1], _mm256_srli_epi16(bytes, 4) & half);
  }
  return groups;
}

WITH_AVX2 static void search_by_vectors(Search *search) {
  __m256i tables[FINGERPRINT_SIZE][2];
#pragma GCC unroll 8
  for (size_t index = 0; index < 2 * (size_t)FINGERPRINT_SIZE; index++)
    tables[index / 2][index % 2] = _mm256_broadcastsi128_si256(
        _mm_loadu_si128((const void *)search->needles->groups_by_half[index / 2][index % 2]));
  char padded[2 * STRIDE] = {0};
  for (size_t offset = 0, readable = search->size; offset < search->size; offset += STRIDE) {
    const char *text = search->text + offset;
    if (__builtin_expect(readable - offset < REACH, false))
      text = memcpy(padded, text, readable - offset);
    __m256i found = groups_at(tables, text);
    uint32_t places = ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(found, (__m256i){0}));
    if (__builtin_expect(!places, true))
      continue;
    uint8_t groups[STRIDE];
    memcpy(groups, &found, sizeof groups);
    for (; places; places &= places - 1) {
      size_t place = (size_t)__builtin_ctz(places);
      compare(search, offset + place, groups[place]);
    }
  }
}
#endif

static void run(Search *search) {
  if (!search->needles->fingerprint_count || !search->size)
    return;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    search_by_vectors(search);
    return;
  }
#endif
  search_by_pairs(search);
}

Found needles_search(const Needles *needles, const char *text, size_t size, char ending) {
  Search search = {.needles = needles, .text = text, .size = size, .ending = ending};
  if (needles->first_empty)
    take(&search, &needles->list.items[needles->first_empty - 1], 0);
  if (needles->first_empty != 1)
    run(&search);
  return search.found;
}

Found needles_find(const Needles *needles, const char *line, size_t size) {
  return needles_search(needles, line, size, 0);
}

void needles_free(Needles *needles) {
  array_free(&needles->list);
  free(needles->groups_by_pair);
  arena_free(&needles->texts);
  *needles = (Needles){0};
}
