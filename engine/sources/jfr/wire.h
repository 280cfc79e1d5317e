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

/* Joins the low seven bits of each of eight bytes. */
static inline uint64_t jfr_join_bytes(uint64_t bits) {
  bits = (bits & UINT64_C(0x007f007f007f007f)) | (bits & UINT64_C(0x7f007f007f007f00)) >> 1;
  bits = (bits & UINT64_C(0x00003fff00003fff)) | (bits & UINT64_C(0x3fff00003fff0000)) >> 2;
  return (bits & UINT64_C(0x000000000fffffff)) | (bits & UINT64_C(0x0fffffff00000000)) >> 4;
}

/* Eight bytes, the first of them lowest. */
static inline uint64_t jfr_word_at(const uint8_t *at) {
  return cursor_u64(&(Cursor){at, at + sizeof(uint64_t), .big_endian = false});
}

/* A bit in each byte of a word that could be the last of a varint. */
static inline uint64_t jfr_last_bytes(uint64_t word) {
  return ~word & UINT64_C(0x8080808080808080);
}

/* These two need JFR_VARINT_LIMIT bytes that can be read. The length of a varint cannot be
 * predicted, so they take no branch on it, short of the longest. */
enum { JFR_VARINT_LIMIT = 9 };

static inline size_t jfr_varint_size(const uint8_t *at) {
  uint64_t last_bytes = jfr_last_bytes(jfr_word_at(at));
  return last_bytes ? (unsigned)__builtin_ctzll(last_bytes) / 8 + 1 : JFR_VARINT_LIMIT;
}

static inline uint64_t jfr_varint_at(const uint8_t *at) {
  uint64_t word = jfr_word_at(at), last_bytes = jfr_last_bytes(word);
  if (__builtin_expect(!last_bytes, 0))
    return jfr_join_bytes(word) | (uint64_t)at[8] << 56;
  return jfr_join_bytes(word & (last_bytes ^ (last_bytes - 1)));
}

enum { JFR_SURVEYED = 32 /* bytes */ };

/* Takes the JFR_SURVEYED bytes at `at` for varints, and gives a bit for the last byte of each. It
 * stops short of one of the longest kind. Unlike a walk, this does not wait for each size in turn.
 */
static inline uint32_t jfr_survey(const uint8_t *at) {
  const uint64_t TO_TOP_BYTE = UINT64_C(0x0002040810204081);
  uint32_t ends = 0;
#pragma GCC unroll 4
  for (unsigned i = 0; i < JFR_SURVEYED; i += sizeof(uint64_t))
    ends |= (uint32_t)(jfr_last_bytes(jfr_word_at(at + i)) * TO_TOP_BYTE >> 56) << i;
  uint32_t eight_without_end = ~ends & ~ends >> 1;
  eight_without_end &= eight_without_end >> 2;
  eight_without_end &= eight_without_end >> 4;
  return ends & (eight_without_end - 1) & ~eight_without_end;
}

static inline __attribute__((always_inline)) uint64_t jfr_varint(Cursor *cursor) {
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a cursor with bytes left has a place */
  if (cursor_left(cursor) && *cursor->at < 0x80)
    return cursor_u8(cursor);
  if (cursor_left(cursor) < JFR_VARINT_LIMIT)
    return jfr_varint_by_bytes(cursor);
  const uint8_t *at = cursor->at;
  cursor->at += jfr_varint_size(at);
  return jfr_varint_at(at);
}

static inline __attribute__((always_inline)) void jfr_skip_varint(Cursor *cursor) {
  if (cursor_left(cursor) < JFR_VARINT_LIMIT)
    jfr_varint_by_bytes(cursor);
  else
    cursor->at += jfr_varint_size(cursor->at);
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
static inline __attribute__((always_inline)) Cursor jfr_record(Cursor *records) {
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
