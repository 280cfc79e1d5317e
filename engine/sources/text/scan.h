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

static inline bool scan_whole(Cursor *text, int64_t *value) {
  size_t size = 0, left = cursor_left(text);
  int64_t whole = 0;
  for (; size < left && is_digit(text->at[size]); size++)
    if (__builtin_mul_overflow(whole, 10, &whole) ||
        __builtin_add_overflow(whole, text->at[size] - '0', &whole))
      return false;
  if (size == 0)
    return false;
  *value = whole;
  return cursor_skip(text, size);
}

/* The digits after a decimal mark, times `scale`; 0 if there are none. */
static inline int64_t scan_fraction(Cursor *text, int64_t scale) {
  enum { LAST_PLACE = 18 }; /* that can matter to a 64-bit result */
  const uint8_t *mark = text->at;
  size_t place = 1, left = cursor_left(text);
  if (left < 2 || (*mark != '.' && *mark != ',') || !is_digit(mark[1]))
    return 0;
  int64_t numerator = 0, denominator = 1, scaled;
  for (; place < left && is_digit(mark[place]); place++)
    if (place <= LAST_PLACE) {
      numerator = numerator * 10 + (mark[place] - '0');
      denominator *= 10;
    }
  cursor_skip(text, place);
  if (!__builtin_mul_overflow(numerator, scale, &scaled) &&
      !__builtin_add_overflow(scaled, denominator / 2, &scaled))
    return scaled / denominator;
  return __extension__(int64_t)(((__int128)numerator * scale + denominator / 2) / denominator);
}

/* Digits with an optional decimal point or comma, times `scale`, rounded. */
static inline bool scan_decimal(Cursor *text, int64_t scale, int64_t *value) {
  Cursor rest = *text;
  int64_t whole;
  if (!scan_whole(&rest, &whole) || __builtin_mul_overflow(whole, scale, &whole) ||
      __builtin_add_overflow(whole, scan_fraction(&rest, scale), value))
    return false;
  *text = rest;
  return true;
}

/* An ISO 8601 date and time, as Unix ns. `time` may be NULL. */
bool scan_date(Cursor *text, int64_t *time);
