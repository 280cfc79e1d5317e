/* Steps over text. Each scan_ function moves it only if it returns true or not 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A piece of a line. Unlike a Cursor it is passed in two registers, and parsers pass many. */
typedef struct Text {
  const uint8_t *at;
  const uint8_t *end;
} Text;

static inline Text text_over(const void *data, size_t size) {
  const uint8_t *start = data ? data : (const void *)"";
  return (Text){start, start + (data ? size : 0)};
}

static inline size_t text_left(const Text *text) {
  return (size_t)(text->end - text->at);
}

/* If there are fewer bytes, it moves to the end and returns false. */
static inline bool text_skip(Text *text, uint64_t size) {
  bool has_them = size <= text_left(text);
  text->at = has_them ? text->at + size : text->end;
  return has_them;
}

static inline bool is_digit(uint8_t byte) {
  return byte >= '0' && byte <= '9';
}

/* The next byte, or 0 at the end. */
static inline uint8_t scan_peek(const Text *text) {
  return text_left(text) ? *text->at : 0;
}

/* The same, and moves past it. */
static inline uint8_t scan_byte(Text *text) {
  return text_left(text) ? *text->at++ : 0;
}

static inline bool scan_word(Text *text, const char *word) {
  size_t size = strlen(word);
  return text_left(text) >= size && memcmp(text->at, word, size) == 0 && text_skip(text, size);
}

/* Returns how many bytes it took. */
static inline size_t scan_while(Text *text, bool (*belongs)(uint8_t)) {
  const uint8_t *start = text->at, *at = start;
  while (at < text->end && belongs(*at))
    at++;
  text->at = at;
  return (size_t)(at - start);
}

static inline bool scan_whole(Text *text, int64_t *value) {
  size_t size = 0, left = text_left(text);
  int64_t whole = 0;
  for (; size < left && is_digit(text->at[size]); size++)
    if (__builtin_mul_overflow(whole, 10, &whole) ||
        __builtin_add_overflow(whole, text->at[size] - '0', &whole))
      return false;
  if (size == 0)
    return false;
  *value = whole;
  return text_skip(text, size);
}

/* The digits after a decimal mark, times `scale`; 0 if there are none. */
static inline int64_t scan_fraction(Text *text, int64_t scale) {
  enum { LAST_PLACE = 18 }; /* that can matter to a 64-bit result */
  const uint8_t *mark = text->at;
  size_t place = 1, left = text_left(text);
  if (left < 2 || (*mark != '.' && *mark != ',') || !is_digit(mark[1]))
    return 0;
  int64_t numerator = 0, denominator = 1, scaled;
  for (; place < left && is_digit(mark[place]); place++)
    if (place <= LAST_PLACE) {
      numerator = numerator * 10 + (mark[place] - '0');
      denominator *= 10;
    }
  text_skip(text, place);
  if (!__builtin_mul_overflow(numerator, scale, &scaled) &&
      !__builtin_add_overflow(scaled, denominator / 2, &scaled))
    return scaled / denominator;
  return __extension__(int64_t)(((__int128)numerator * scale + denominator / 2) / denominator);
}

/* Digits with an optional decimal point or comma, times `scale`, rounded. */
static inline bool scan_decimal(Text *text, int64_t scale, int64_t *value) {
  Text rest = *text;
  int64_t whole;
  if (!scan_whole(&rest, &whole) || __builtin_mul_overflow(whole, scale, &whole) ||
      __builtin_add_overflow(whole, scan_fraction(&rest, scale), value))
    return false;
  *text = rest;
  return true;
}

/* An ISO 8601 date and time, as Unix ns. `time` may be NULL. */
bool scan_date(Text *text, int64_t *time);
