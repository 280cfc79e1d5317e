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

static bool add_pair(Needles *needles, const char *bytes) {
  BytePair pair;
  memset(&pair.first, bytes[0], sizeof pair.first);
  memset(&pair.second, bytes[1], sizeof pair.second);
  for (size_t index = 0; index < needles->pairs.count; index++) {
    const BytePair *known = &needles->pairs.items[index];
    if (known->first[0] == pair.first[0] && known->second[0] == pair.second[0])
      return true;
  }
  return array_push(&needles->pairs, pair);
}

bool needles_add(Needles *needles, const char *text, size_t size, int tag) {
  Needle needle = {arena_copy(&needles->texts, text, size), size, rarest_pair(text, size), tag};
  needles->has_short |= size < 2;
  return needle.text && (size < 2 || add_pair(needles, text + needle.rare)) &&
         array_push(&needles->list, needle);
}

static Lanes lanes_at(const char *text) {
  Lanes lanes;
  memcpy(&lanes, text, sizeof lanes);
  return lanes;
}

/* The line is longer than a vector. The last one overlaps the one before, so as not to read past
 * the line. */
static bool holds_a_pair(const Needles *needles, const char *line, size_t size) {
  size_t last = size - sizeof(Lanes) - 1;
  Lanes found = {0};
  for (size_t at = 0; at < last + sizeof(Lanes); at += sizeof(Lanes)) {
    const char *text = line + (at < last ? at : last);
    Lanes first = lanes_at(text), second = lanes_at(text + 1);
    for (size_t index = 0; index < needles->pairs.count; index++) {
      const BytePair *pair = &needles->pairs.items[index];
      found |= (Lanes)((first == pair->first) & (second == pair->second));
    }
  }
  uint64_t halves[2];
  memcpy(halves, &found, sizeof halves);
  return halves[0] | halves[1];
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
  if (!needles->has_short && size > sizeof(Lanes) && !holds_a_pair(needles, line, size))
    return NULL;
  for (size_t index = 0; index < needles->list.count; index++) {
    const char *found = find(&needles->list.items[index], line, size);
    if (found) {
      *at = (size_t)(found - line);
      return &needles->list.items[index];
    }
  }
  return NULL;
}

void needles_free(Needles *needles) {
  array_free(&needles->list);
  array_free(&needles->pairs);
  arena_free(&needles->texts);
  needles->has_short = false;
}
