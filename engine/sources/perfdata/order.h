/* Merges segments into one stream in time order. Equal times keep the order of the file. */
#pragma once

#include "base/heap.h"
#include "sources/perfdata/segments.h"

typedef struct PerfEntry {
  int64_t time;
  const PerfPacked *packed;
} PerfEntry;

typedef struct PerfOrder {
  const PerfAttrs *attrs;
  PerfStore *store;
  TimeHeap waiting;
  TimeHeap begun; /* about one for each CPU, so that the heap of every record is a small one */
  uint64_t added;
  int64_t settled; /* nothing later is given out yet */
  Error error;
} PerfOrder;

/* Takes over a list of segments, even when it fails for want of memory. */
bool perfdata_order_add(PerfOrder *order, PerfSegment *segments);
enum { PERFDATA_BATCH_ENTRIES = 4096, PERFDATA_BATCH_BYTES = 384 << 10 };

/* Records in time order, and the segments that they used up: those are its owner's to free. */
typedef struct PerfOrdered {
  PerfEntry *entries; /* with room for PERFDATA_BATCH_ENTRIES */
  size_t count;
  PerfSegment *spent;
  size_t spent_bytes;
} PerfOrdered;

static inline bool perfdata_ordered_is_full(const PerfOrdered *ordered) {
  return ordered->count == PERFDATA_BATCH_ENTRIES || ordered->spent_bytes >= PERFDATA_BATCH_BYTES;
}

/* Adds settled records until there are no more or it is full. False with the error set. */
bool perfdata_order_take(PerfOrder *order, PerfOrdered *ordered);
void perfdata_order_free(PerfOrder *order);
