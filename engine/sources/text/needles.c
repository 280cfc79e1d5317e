#include "sources/text/needles.h"

#include <string.h>

static int rarity(char byte) {
  if (byte >= 'A' && byte <= 'Z')
    return 4;
  if (byte == ' ' || (byte >= '0' && byte <= '9'))
    return 0;
  return byte >= 'a' && byte <= 'z' ? 2 : 1;
}

static size_t rarest_pair(const char *text, size_t size) {
  size_t rarest = 0;
  int best = -1;
  for (size_t at = 0; at + 1 < size; at++) {
    int score = 2 * rarity(text[at]) + rarity(text[at + 1]);
    if (score > best) {
      best = score;
      rarest = at;
    }
  }
  return rarest;
}

static uint16_t pair_at(const char *text) {
  uint16_t pair;
  memcpy(&pair, text, sizeof pair);
  return pair;
}

bool needles_add(Needles *needles, const char *text, size_t size, int tag) {
  Needle needle = {.size = size, .rare = rarest_pair(text, size), .tag = tag};
  needle.text = arena_copy(&needles->texts, text, size);
  if (size < 2) {
    needle.group = needles->short_group = 1;
  } else {
    if (!needles->groups_by_pair && !(needles->groups_by_pair = calloc(UINT16_MAX + 1, 1)))
      return false;
    uint8_t *group = &needles->groups_by_pair[pair_at(text + needle.rare)];
    if (!*group)
      *group = (uint8_t)(1u << needles->pair_count++ % 8);
    needle.group = *group;
  }
  return needle.text && array_push(&needles->list, needle);
}

static uint8_t groups_in(const uint8_t *groups_by_pair, const char *line, size_t size) {
  uint8_t groups = 0;
#pragma GCC unroll 8
  for (size_t at = 1; at < size; at++)
    groups |= groups_by_pair[pair_at(line + at - 1)];
  return groups;
}

static const char *find(const Needle *needle, const char *line, size_t size) {
  if (needle->size == 0 || needle->size > size)
    return needle->size ? NULL : line;
  const char *at = line + needle->rare, *end = at + size - needle->size + 1;
  for (; (at = memchr(at, needle->text[needle->rare], (size_t)(end - at))); at++)
    if (memcmp(at - needle->rare, needle->text, needle->size) == 0)
      return at - needle->rare;
  return NULL;
}

const Needle *needles_find(const Needles *needles, const char *line, size_t size, size_t *at) {
  uint8_t groups = needles->short_group;
  if (needles->groups_by_pair)
    groups |= groups_in(needles->groups_by_pair, line, size);
  for (size_t index = 0; groups && index < needles->list.count; index++) {
    const Needle *needle = &needles->list.items[index];
    const char *found = needle->group & groups ? find(needle, line, size) : NULL;
    if (found) {
      *at = (size_t)(found - line);
      return needle;
    }
  }
  return NULL;
}

void needles_free(Needles *needles) {
  array_free(&needles->list);
  free(needles->groups_by_pair);
  arena_free(&needles->texts);
  *needles = (Needles){0};
}
