/* Searches 16 bytes of a line at once, where a call of memchr would cost more than the search. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t Vector __attribute__((vector_size(16)));

static inline Vector vector_at(const uint8_t *at) {
  Vector bytes;
  memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

/* The place of the first byte for which a comparison held, or the vector's size. */
static inline size_t vector_first(Vector matches) {
  uint64_t halves[2];
  memcpy(halves, &matches, sizeof halves);
  if (!(halves[0] | halves[1]))
    return sizeof matches;
  size_t half = halves[0] ? 0 : 1;
  return half * sizeof *halves + (size_t)__builtin_ctzll(le64toh(halves[half])) / 8;
}
