/* Steps over text through a Cursor. Each function moves it only if it returns true or not 0. */
#pragma once

#include "base/cursor.h"

static inline bool is_digit(uint8_t byte) {
  return byte >= '0' && byte <= '9';
}

/* The next byte, or 0 at the end. */
static inline uint8_t scan_peek(const Cursor *text) {
  return cursor_left(text) ? *text->at : 0;
}

static inline bool scan_word(Cursor *text, const char *word) {
  size_t size = strlen(word);
  return cursor_left(text) >= size && memcmp(text->at, word, size) == 0 && cursor_skip(text, size);
}

/* Returns how many bytes it took. */
static inline size_t scan_while(Cursor *text, bool (*belongs)(uint8_t)) {
  size_t count = 0;
  for (; cursor_left(text) && belongs(*text->at); count++)
    cursor_skip(text, 1);
  return count;
}

bool scan_whole(Cursor *text, int64_t *value);
/* Digits with an optional decimal point or comma, times `scale`, rounded. */
bool scan_decimal(Cursor *text, int64_t scale, int64_t *value);

/* An ISO 8601 date and time, as Unix ns. `time` may be NULL. */
bool scan_date(Cursor *text, int64_t *time);
