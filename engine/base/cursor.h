/* The bounds-checked cursor under every decoder. A read past the end gives zero and sets `failed`,
 * which stays set: decode a whole structure, then check once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Cursor {
  const uint8_t *at;
  const uint8_t *end;
  bool big_endian;
  bool failed;
} Cursor;

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline Cursor cursor_over(const void *data, size_t size, bool big_endian) {
  const uint8_t *start = data ? data : (const void *)"";
  return (Cursor){start, start + (data ? size : 0), big_endian, false};
}

static inline size_t cursor_left(const Cursor *cursor) {
  return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(Cursor *cursor) {
  cursor->failed = true;
  cursor->at = cursor->end;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(Cursor *cursor, uint64_t size) {
  if (__builtin_expect(size > cursor_left(cursor), 0)) {
    cursor_fail(cursor);
    return NULL;
  }
  const uint8_t *bytes = cursor->at;
  cursor->at += size;
  return bytes;
}

static inline bool cursor_skip(Cursor *cursor, uint64_t size) {
  return cursor_take(cursor, size) != NULL;
}

/* A cursor over the next `size` bytes, which this one steps over. */
static inline Cursor cursor_slice(Cursor *cursor, uint64_t size) {
  Cursor slice = cursor_over(cursor_take(cursor, size), (size_t)size, cursor->big_endian);
  slice.failed = cursor->failed;
  return slice;
}

static inline uint8_t cursor_u8(Cursor *cursor) {
  const uint8_t *byte = cursor_take(cursor, 1);
  return byte ? *byte : 0;
}

#define CURSOR_READER(bits)                                                                        \
  static inline uint##bits##_t cursor_u##bits(Cursor *cursor) {                                    \
    uint##bits##_t value = 0;                                                                      \
    const uint8_t *bytes = cursor_take(cursor, sizeof value);                                      \
    if (bytes)                                                                                     \
      memcpy(&value, bytes, sizeof value);                                                         \
    return cursor->big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap##bits(value);        \
  }
CURSOR_READER(16)
CURSOR_READER(32)
CURSOR_READER(64)
#undef CURSOR_READER

/* An integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t cursor_unsigned(Cursor *cursor, size_t size) {
  switch (size) {
  case 4:
    return cursor_u32(cursor);
  case 8:
    return cursor_u64(cursor);
  case 2:
    return cursor_u16(cursor);
  case 1:
    return cursor_u8(cursor);
  default:
    cursor_fail(cursor);
    return 0;
  }
}

static inline int64_t cursor_signed(Cursor *cursor, size_t size) {
  uint64_t bits = cursor_unsigned(cursor, size);
  unsigned spare = (unsigned)(64 - 8 * size) & 63;
  return (int64_t)(bits << spare) >> spare;
}

static inline float cursor_f32(Cursor *cursor) {
  uint32_t bits = cursor_u32(cursor);
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline double cursor_f64(Cursor *cursor) {
  uint64_t bits = cursor_u64(cursor);
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

enum { VARINT_SIZE_LIMIT = 10 };

/* LEB128. */
static inline uint64_t cursor_varint(Cursor *cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 7 * VARINT_SIZE_LIMIT; shift += 7) {
    uint8_t byte = cursor_u8(cursor);
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  cursor_fail(cursor);
  return 0;
}

/* A NUL-ended string, or "" when the NUL is missing. */
static inline const char *cursor_string(Cursor *cursor) {
  const uint8_t *nul = cursor->at ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;
  if (!nul) {
    cursor_fail(cursor);
    return "";
  }
  const char *text = (const char *)cursor->at;
  cursor->at = nul + 1;
  return text;
}
