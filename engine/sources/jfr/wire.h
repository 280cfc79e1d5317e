/* How JFR writes integers and strings. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "core/value.h"

typedef enum JfrStringTag {
  JFR_STRING_NULL,
  JFR_STRING_EMPTY,
  JFR_STRING_POOLED,
  JFR_STRING_UTF8,
  JFR_STRING_UTF16,
  JFR_STRING_LATIN1,
} JfrStringTag;

/* LEB128, except that a ninth byte gives all eight bits. */
static inline uint64_t jfr_varint_by_bytes(Cursor *cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 56; shift += 7) {
    uint8_t byte = cursor_u8(cursor);
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  return value | (uint64_t)cursor_u8(cursor) << 56;
}

/* The same. Its length cannot be predicted, so up to eight bytes are taken without a branch. */
static inline __attribute__((always_inline)) uint64_t jfr_varint(Cursor *cursor) {
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a cursor with bytes left has a place */
  if (cursor_left(cursor) && *cursor->at < 0x80)
    return cursor_u8(cursor);
  Cursor peek = {cursor->at, cursor->end, .big_endian = false};
  uint64_t bits = cursor_u64(&peek);
  uint64_t last_bytes = ~bits & UINT64_C(0x8080808080808080);
  if (peek.failed || !last_bytes)
    return jfr_varint_by_bytes(cursor);
  cursor_skip(cursor, (unsigned)__builtin_ctzll(last_bytes) / 8 + 1);
  bits &= last_bytes ^ (last_bytes - 1);
  bits = (bits & UINT64_C(0x007f007f007f007f)) | (bits & UINT64_C(0x7f007f007f007f00)) >> 1;
  bits = (bits & UINT64_C(0x00003fff00003fff)) | (bits & UINT64_C(0x3fff00003fff0000)) >> 2;
  return (bits & UINT64_C(0x000000000fffffff)) | (bits & UINT64_C(0x0fffffff00000000)) >> 4;
}

/* Times take five to nine bytes, whose end is found at once. */
static inline __attribute__((always_inline)) void jfr_skip_varint(Cursor *cursor) {
  Cursor peek = {cursor->at, cursor->end, .big_endian = false};
  uint64_t last_bytes = ~cursor_u64(&peek) & UINT64_C(0x8080808080808080);
  if (peek.failed)
    jfr_varint(cursor);
  else
    cursor_skip(cursor, last_bytes ? (unsigned)__builtin_ctzll(last_bytes) / 8 + 1 : 9);
}

/* A number of items that take a byte or more each, so it cannot exceed what is left. */
static inline size_t jfr_count(Cursor *cursor) {
  uint64_t count = jfr_varint(cursor);
  if (count <= cursor_left(cursor))
    return (size_t)count;
  cursor_fail(cursor);
  return 0;
}

/* Steps over a record and returns its type id and body. Its size counts itself. */
static inline Cursor jfr_record(Cursor *records) {
  const uint8_t *start = records->at;
  uint64_t size = jfr_varint(records);
  return cursor_slice(records, size - (uint64_t)(records->at - start));
}

void jfr_skip_string(Cursor *cursor);
/* Takes a string if it is plain ASCII in place, as most are. */
bool jfr_take_ascii(Cursor *cursor, Value *text);
/* Reads a string as UTF-8 that points into the input or `arena`; a pooled one gives nil. False
 * without memory. */
bool jfr_read_string(Cursor *cursor, Arena *arena, Value *text);
