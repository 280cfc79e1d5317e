/* Records that wait for their turn. A segment is a run of them in time order. It is packed in
 * memory while there is room; past that, a range of the file to read again, or of a temporary file
 * if the input cannot be read twice. So memory does not follow the size of perf's rounds. */
#pragma once

#include "base/error.h"
#include "sources/perfdata/packed.h"
#include "sources/perfdata/pool.h"

enum { PERFDATA_SEGMENT_LIMIT = 1 << 21 };

typedef struct PerfSegment {
  struct PerfSegment *next;
  int64_t time;     /* of its first record */
  uint8_t *bytes;   /* packed records; NULL while they are in a file */
  PerfBlock *block; /* of the pool; NULL if they are an allocation of their own */
  uint32_t size;
  uint32_t count;
  int descriptor;
  bool spilled; /* the file has them packed */
  uint64_t offset;
  /* The order's own, once it has begun this segment. */
  const int64_t *times;
  const uint32_t *offsets;
  uint32_t taken;
} PerfSegment;

typedef struct PerfStore {
  PerfPool pool;
  size_t budget; /* for the pool, in bytes */
  size_t segments;
  bool spills;
  int spill;
  uint64_t spill_size;
} PerfStore;

static inline bool perfdata_store_has_room(const PerfStore *store, size_t spare) {
  return store->pool.blocks_in_use * PERFDATA_BLOCK_SIZE + spare < store->budget;
}

/* Where a run's records were read. */
typedef struct PerfRange {
  int descriptor; /* or PERFDATA_NO_DESCRIPTOR, if they cannot be read again */
  uint64_t offset;
  size_t size;
} PerfRange;

/* The run was packed into what the store's pool reserved last. NULL with the error set. */
PerfSegment *perfdata_segment_of(PerfStore *store, const PerfRun *run, PerfRange origin,
                                 Error *error);
/* Brings the bytes of a segment that is in a file into memory. */
bool perfdata_segment_load(PerfSegment *segment, const PerfAttrs *attrs, Error *error);
/* Also frees those that follow it. */
void perfdata_segments_free(PerfStore *store, PerfSegment *segment);
void perfdata_store_close(PerfStore *store);
