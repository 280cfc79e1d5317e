/* Records that wait for their turn. A segment is a run of them in time order. It is a copy in
 * memory while there is room; past that, a range of the file to read again, or of a temporary file
 * if the input cannot be read twice. So memory does not follow the size of perf's rounds. */
#pragma once

#include "base/error.h"
#include "sources/perfdata/attrs.h"
#include "sources/perfdata/pool.h"

enum { PERFDATA_MEMORY_BUDGET = 28 << 20, PERFDATA_SEGMENT_LIMIT = 1 << 21 };

typedef struct PerfSegment {
  struct PerfSegment *next;
  const uint8_t *head; /* the next record to deliver, once one is taken */
  int64_t time;        /* of its first record */
  uint8_t *bytes;      /* NULL while they are in a file */
  PerfBlock *block;    /* of the pool; NULL if they are an allocation of their own */
  uint32_t size;
  uint32_t taken;
  int descriptor;
  bool spilled;
  uint64_t offset;
  const PerfAttr *head_attr;
} PerfSegment;

typedef struct PerfStore {
  PerfPool pool;
  size_t segments;
  bool spills;
  int spill;
  uint64_t spill_size;
} PerfStore;

static inline bool perfdata_store_has_room(const PerfStore *store, size_t spare) {
  return store->pool.blocks_in_use * PERFDATA_BLOCK_SIZE + spare < PERFDATA_MEMORY_BUDGET;
}

/* Both return NULL with the error set. The bytes in memory are the caller's to fill. */
PerfSegment *perfdata_segment_in_memory(PerfStore *store, size_t size, Error *error);
PerfSegment *perfdata_segment_in_file(PerfStore *store, int descriptor, uint64_t offset,
                                      size_t size, Error *error);

/* Moves the bytes of a segment from memory to a temporary file. */
bool perfdata_segment_spill(PerfStore *store, PerfSegment *segment, Error *error);
/* Brings the bytes of a segment that is in a file into memory. */
bool perfdata_segment_load(PerfSegment *segment, Error *error);
/* Also frees those that follow it. */
void perfdata_segments_free(PerfStore *store, PerfSegment *segment);
void perfdata_store_close(PerfStore *store);
