/* Walks a chunk's records through a window that fits the CPU's cache. */
#pragma once

#include "base/array.h"
#include "sources/jfr/wire.h"

/* The type ids of records that are no events. */
enum { JFR_METADATA, JFR_CHECKPOINT };

typedef enum JfrFaultKind { JFR_SOUND, JFR_NO_MEMORY, JFR_BAD_BYTES, JFR_UNREADABLE } JfrFaultKind;

typedef struct JfrFault {
  JfrFaultKind kind;
  uint64_t offset;
  const char *what; /* of JFR_BAD_BYTES */
} JfrFault;

/* The first fault stays. Returns false. */
static inline bool jfr_fault(JfrFault *fault, JfrFaultKind kind, uint64_t offset,
                             const char *what) {
  if (fault->kind == JFR_SOUND)
    *fault = (JfrFault){kind, offset, what};
  return false;
}

typedef struct JfrRecord {
  const uint8_t *start; /* of its size; the bytes last until the next record is taken */
  uint64_t type_id;
  Cursor body;
} JfrRecord;

typedef struct JfrWalk {
  int descriptor;
  JfrFault *fault;
  Bytes *window;
  uint64_t window_offset; /* in the file, as is `end` */
  uint64_t end;
  Cursor ahead;
} JfrWalk;

/* The file offset of a byte in the window. */
static inline uint64_t jfr_walk_offset(const JfrWalk *walk, const uint8_t *byte) {
  return walk->window_offset + (walk->window->count ? (uint64_t)(byte - walk->window->items) : 0);
}

/* Moves the window so that it holds the next record, if that is whole. */
bool jfr_walk_refill(JfrWalk *walk);

/* False at the end, at a record that is not whole, and after a fault. */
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
