/* Walks a chunk's records through a window that fits the CPU's cache. */
#pragma once

#include "core/source.h"
#include "sources/jfr/wire.h"

typedef struct JfrRecord {
  const uint8_t *start; /* of its size; the bytes last until the next record is taken */
  uint64_t type_id;
  Cursor body;
} JfrRecord;

typedef struct JfrWalk {
  Source *source;
  Bytes *window;
  uint64_t window_offset; /* in the file, as is `end` */
  uint64_t end;
  Cursor ahead;
} JfrWalk;

static inline JfrWalk jfr_walk(Source *source, Bytes *window, uint64_t offset, uint64_t end) {
  window->count = 0;
  return (JfrWalk){source, window, offset, end, cursor_over(window->items, 0, true)};
}

/* The file offset of a byte in the window. */
static inline uint64_t jfr_walk_offset(const JfrWalk *walk, const uint8_t *byte) {
  return walk->window_offset + (walk->window->count ? (uint64_t)(byte - walk->window->items) : 0);
}

/* Moves the window so that it holds the next record, if that is whole. */
bool jfr_walk_refill(JfrWalk *walk);

/* False at the end, at a record that is not whole, and with the error set. */
static inline bool jfr_walk_next(JfrWalk *walk, JfrRecord *record) {
  do {
    Cursor ahead = walk->ahead;
    record->start = ahead.at;
    record->body = jfr_record(&ahead);
    record->type_id = jfr_varint(&record->body);
    if (!record->body.failed) {
      walk->ahead.at = ahead.at;
      return true;
    }
  } while (jfr_walk_refill(walk));
  return false;
}
