/* UTF-8, which is how all text reaches scripts. */
#pragma once

#include "base/array.h"

enum { UTF8_REPLACEMENT = 0xfffd };

/* Writes a code point and returns its length. A lone surrogate becomes U+FFFD. */
size_t utf8_encode(uint32_t code_point, char *out);
/* The length of the valid sequence at the start of `text`, or 0. */
size_t utf8_valid_length(const uint8_t *text, size_t size);

static inline bool utf16_is_pair(uint32_t high, uint32_t low) {
  return (high & 0xfffffc00) == 0xd800 && (low & 0xfffffc00) == 0xdc00;
}

static inline uint32_t utf16_join(uint32_t high, uint32_t low) {
  return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

/* Converts `units` UTF-16 units into `out`, which holds 3 bytes per unit, and sets *size. If it
 * fails, UTF16_UNAVAILABLE says why. */
bool utf8_from_utf16(const uint8_t *data, size_t units, bool big_endian, char *out, size_t *size);
extern const char UTF16_UNAVAILABLE[];
