#include "sources/text/keywords.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Fingerprints are looked for at STRIDE offsets at a time, which takes REACH bytes. */
enum { STRIDE = 32, REACH = STRIDE + FINGERPRINT_SIZE - 1 };

typedef struct Search {
  const Keywords *keywords;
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

/* Up to FINGERPRINT_SIZE bytes as a number, with zeros for those that there are not. */
static inline uint32_t print_of(const char *text, size_t size) {
  uint32_t print = 0;
  if (size >= sizeof print)
    memcpy(&print, text, sizeof print);
  else
    memcpy(&print, text, size);
  return print;
}

static unsigned choose_group(Keywords *keywords, const Keyword *keyword) {
  for (size_t index = 0; index < keywords->list.count; index++) {
    const Keyword *other = &keywords->list.items[index];
    if (other->print == keyword->print && other->print_mask == keyword->print_mask)
      return other->group;
  }
  return keywords->fingerprint_count++ % KEYWORD_GROUPS;
}

static bool has_vectors(void) {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

/* Beyond the end of a short keyword, any byte fits. */
static void add_fingerprint(Keywords *keywords, const Keyword *keyword) {
  const uint8_t *bytes = (const uint8_t *)keyword->text + keyword->rare;
  uint8_t bit = (uint8_t)(1u << keyword->group);
  for (size_t at = 0; at < FINGERPRINT_SIZE; at++)
    for (unsigned half = 0; half < 16; half++) {
      if (at >= keyword->size || half == (bytes[at] & 15u))
        keywords->groups_by_half[at][0][half] |= bit;
      if (at >= keyword->size || half == bytes[at] >> 4)
        keywords->groups_by_half[at][1][half] |= bit;
    }
  for (unsigned second = 0; keywords->groups_by_pair && second <= UINT8_MAX; second++)
    if (keyword->size == 1 || second == bytes[1])
      keywords->groups_by_pair[bytes[0] | second << 8] |= bit;
}

bool keywords_add(Keywords *keywords, const char *text, size_t size, int tag) {
  Keyword keyword = {.size = size, .rare = rarest_part(text, size), .tag = tag};
  keyword.print = print_of(text + keyword.rare, size - keyword.rare);
  keyword.print_mask = print_of("\xff\xff\xff\xff", size - keyword.rare);
  if (!(keyword.text = arena_copy(&keywords->texts, text, size)) ||
      !array_reserve(&keywords->list, 1))
    return false;
  if (!has_vectors() && !keywords->groups_by_pair &&
      !(keywords->groups_by_pair = calloc(UINT16_MAX + 1, 1)))
    return false;
  if (size > 0) {
    keyword.group = choose_group(keywords, &keyword);
    keyword.sibling = keywords->lasts[keyword.group];
    keywords->lasts[keyword.group] = keywords->list.count + 1;
    add_fingerprint(keywords, &keyword);
  } else if (!keywords->first_empty) {
    keywords->first_empty = keywords->list.count + 1;
  }
  keywords->list.items[keywords->list.count++] = keyword;
  return true;
}

static void take(Search *search, const Keyword *keyword, size_t at) {
  search->found = (Found){keyword, search->text + at};
  const char *end =
      search->ending ? memchr(search->found.at, search->ending, search->size - at) : NULL;
  search->size = end ? (size_t)(end - search->text) : search->size;
  search->ending = 0;
}

/* Tries the keywords of `groups` with their fingerprints at `offset`. */
static inline void compare(Search *search, size_t offset, unsigned groups) {
  if (!groups || offset >= search->size)
    return;
  const Keywords *keywords = search->keywords;
  uint32_t print = print_of(search->text + offset, search->size - offset);
  for (; groups; groups &= groups - 1)
    for (size_t next = keywords->lasts[__builtin_ctz(groups)]; next;) {
      const Keyword *keyword = &keywords->list.items[next - 1];
      next = keyword->sibling;
      if ((print & keyword->print_mask) != keyword->print)
        continue;
      size_t at = offset - keyword->rare, last = keyword->size - 1;
      if (offset >= keyword->rare && at + last < search->size &&
          search->text[at + last] == keyword->text[last] &&
          (!search->found.keyword || keyword < search->found.keyword) &&
          memcmp(search->text + at, keyword->text, last) == 0)
        take(search, keyword, at);
    }
}

static void search_by_pairs(Search *search) {
  const uint8_t *text = (const uint8_t *)search->text, *by_pair = search->keywords->groups_by_pair;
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
        _mm_loadu_si128((const void *)search->keywords->groups_by_half[index / 2][index % 2]));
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
  if (!search->keywords->fingerprint_count || !search->size)
    return;
#ifdef __x86_64__
  if (has_vectors()) {
    search_by_vectors(search);
    return;
  }
#endif
  search_by_pairs(search);
}

Found keywords_search(const Keywords *keywords, const char *text, size_t size, char ending) {
  Search search = {.keywords = keywords, .text = text, .size = size, .ending = ending};
  if (keywords->first_empty)
    take(&search, &keywords->list.items[keywords->first_empty - 1], 0);
  if (keywords->first_empty != 1)
    run(&search);
  return search.found;
}

Found keywords_find(const Keywords *keywords, const char *line, size_t size) {
  return keywords_search(keywords, line, size, 0);
}

void keywords_free(Keywords *keywords) {
  array_free(&keywords->list);
  free(keywords->groups_by_pair);
  arena_free(&keywords->texts);
  *keywords = (Keywords){0};
}
