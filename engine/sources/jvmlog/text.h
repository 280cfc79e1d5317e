/* Pieces of a line, and the figures that HotSpot prints in them. A scan_ function takes from the
 * front of a text and a cut_ function from its end; each changes the text only if it succeeds. */
#pragma once

#include "base/time.h"
#include "core/value.h"
#include "sources/text/scan.h"

#define MS INT64_C(1000000)

static inline Text text_between(const uint8_t *from, const uint8_t *to) {
  return (Text){.at = from, .end = to};
}

static inline Value text_value(Text text) {
  return value_text((const char *)text.at, text_left(&text));
}

static inline bool is_upper(uint8_t byte) {
  return byte >= 'A' && byte <= 'Z';
}

static inline bool is_lower(uint8_t byte) {
  return byte >= 'a' && byte <= 'z';
}

static inline bool is_letter(uint8_t byte) {
  return is_upper(byte) || is_lower(byte);
}

static inline bool is_space(uint8_t byte) {
  return byte == ' ';
}

/* The C locale sets the decimal mark. */
static inline bool is_in_figure(uint8_t byte) {
  return is_digit(byte) || byte == '.' || byte == ',';
}

/* As scan_decimal. Nearly every figure is short, and exact in its scale, which needs no division.
 */
static inline __attribute__((always_inline)) bool scan_figure(Text *text, int64_t scale,
                                                              int64_t *value) {
  enum { SAFE_DIGITS = 9 }; /* that a scale up to 2^33 cannot make overflow */
  const uint8_t *at = text->at;
  int64_t sum = 0;
  while (at < text->end && is_digit(*at) && at - text->at < SAFE_DIGITS)
    sum = sum * 10 + (*at++ - '0');
  if (at == text->at)
    return false;
  if (scale >> 33)
    return scan_decimal(text, scale, value);
  sum *= scale;
  if (text->end - at > 1 && (*at == '.' || *at == ',') && is_digit(at[1])) {
    int64_t unit = scale;
    for (at++; at < text->end && is_digit(*at) && unit % 10 == 0; at++) {
      unit /= 10;
      sum += unit * (*at - '0');
    }
  }
  if (at < text->end && is_digit(*at))
    return scan_decimal(text, scale, value);
  *value = sum;
  text->at = at;
  return true;
}

static inline bool text_starts(Text text, const char *word) {
  return scan_word(&text, word);
}

static inline bool text_is(Text text, const char *word) {
  return scan_word(&text, word) && text_left(&text) == 0;
}

/* Where `word` first is, or NULL. On texts this short, memmem spends longer on preparing. */
static inline const uint8_t *text_find(Text text, const char *word) {
  for (; (text.at = memchr(text.at, *word, text_left(&text))) != NULL; text.at++)
    if (text_starts(text, word))
      return text.at;
  return NULL;
}

/* Moves past the first `word`. */
static inline bool scan_past(Text *text, const char *word) {
  const uint8_t *found = text_find(*text, word);
  if (found)
    text->at = found + strlen(word);
  return found != NULL;
}

static inline bool cut_word(Text *text, const char *word) {
  size_t size = strlen(word);
  if (text_left(text) < size || memcmp(text->end - size, word, size) != 0)
    return false;
  text->end -= size;
  return true;
}

static inline bool text_ends(Text text, const char *word) {
  return cut_word(&text, word);
}

/* Returns what it took. */
static inline Text cut_while(Text *text, bool (*belongs)(uint8_t)) {
  const uint8_t *end = text->end;
  while (text->end > text->at && belongs(text->end[-1]))
    text->end--;
  return text_between(text->end, end);
}

/* A figure between two words: cut_figure(text, ", ", " secs", NS_PER_SECOND, &ns). */
static inline __attribute__((always_inline)) bool
cut_figure(Text *text, const char *before, const char *after, int64_t scale, int64_t *value) {
  Text rest = *text;
  if (!cut_word(&rest, after))
    return false;
  Text figure = cut_while(&rest, is_in_figure);
  if (!cut_word(&rest, before) || !scan_figure(&figure, scale, value) || text_left(&figure))
    return false;
  *text = rest;
  return true;
}

/* A group in parentheses, with those inside it. */
static inline bool scan_group(Text *text) {
  size_t depth = 0;
  if (scan_peek(text) != '(')
    return false;
  for (const uint8_t *at = text->at; at < text->end; at++) {
    depth += *at == '(';
    if (*at == ')' && --depth == 0) {
      text->at = at + 1;
      return true;
    }
  }
  return false;
}

/* The bytes in a unit such as 'K', or 0. */
static inline int64_t size_unit(uint8_t letter) {
  static const int64_t units[] = {
      ['B'] = 1, ['K'] = 1 << 10, ['M'] = 1 << 20, ['G'] = 1 << 30, ['T'] = INT64_C(1) << 40};
  return letter < sizeof units / sizeof *units ? units[letter] : 0;
}

/* "41M" or "0.0B" */
static inline __attribute__((always_inline)) bool scan_bytes(Text *text, int64_t *bytes) {
  Text rest = *text;
  int64_t whole;
  if (!scan_whole(&rest, &whole))
    return false;
  int64_t unit = size_unit(scan_peek(&rest));
  if (unit && !__builtin_mul_overflow(whole, unit, bytes)) {
    text->at = rest.at + 1;
    return true;
  }
  Text figure = *text;
  scan_while(&rest, is_in_figure);
  unit = size_unit(scan_byte(&rest));
  if (!unit || !scan_decimal(&figure, unit, bytes) || figure.at + 1 != rest.at)
    return false;
  *text = rest;
  return true;
}

static inline bool scan_size(Text *text, Value *size) {
  Text rest = *text;
  int64_t bytes;
  if (!scan_bytes(&rest, &bytes))
    return false;
  *size = value_integer(bytes);
  *text = rest;
  return true;
}

typedef struct Sizes {
  Value before;
  Value after;
  Value capacity;
} Sizes;

/* "41M->5M(128M)" */
static inline bool scan_sizes(Text *text, Sizes *sizes) {
  Text rest = *text;
  int64_t before, after, capacity;
  if (!(scan_bytes(&rest, &before) && scan_word(&rest, "->") && scan_bytes(&rest, &after) &&
        scan_word(&rest, "(") && scan_bytes(&rest, &capacity) && scan_word(&rest, ")")))
    return false;
  *sizes = (Sizes){value_integer(before), value_integer(after), value_integer(capacity)};
  text->at = rest.at;
  return true;
}

/* Finds the first sizes that follow `separator`. `head` and `tail` are the texts around both. */
static inline __attribute__((always_inline)) bool find_sizes(Text text, const char *separator,
                                                             Sizes *sizes, Text *head, Text *tail) {
  for (Text rest = text; (rest.at = memchr(rest.at, '>', text_left(&rest))) != NULL;) {
    Text before = text_between(text.at, rest.at++);
    if (!cut_word(&before, "-") || text_left(&before) == 0)
      continue;
    before.end--; /* the unit */
    Text after = text_between(cut_while(&before, is_in_figure).at, text.end);
    if (cut_word(&before, separator) && scan_sizes(&after, sizes)) {
      *head = before;
      *tail = after;
      return true;
    }
  }
  return false;
}
