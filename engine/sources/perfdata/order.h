/* Merges segments into one stream in time order. Equal times keep the order of the file. */
#pragma once

#include "base/heap.h"
#include "sources/perfdata/segments.h"

/* A whole record that is kept: a PerfItem in half the space. */
typedef struct PerfEntry {
  const uint8_t *bytes;
  const PerfAttr *attr;
  int64_t time;
} PerfEntry;

typedef struct PerfOrder {
  const PerfAttrs *attrs;
  PerfStore *store;
  TimeHeap heap;
  uint64_t added;
  int64_t settled; /* nothing later is given out yet */
  Error error;
} PerfOrder;

/* Takes over a list of segments, even when it fails for want of memory. */
bool perfdata_order_add(PerfOrder *order, PerfSegment *segments);
/* Gives up to `room` settled records; fewer after an error. A segment that they use up is put on the
 * list `spent`, for the caller to free when it is done with them. */
size_t perfdata_order_take(PerfOrder *order, PerfEntry *entries, size_t room, PerfSegment **spent);
void perfdata_order_free(PerfOrder *order);
