/* Merges segments into one stream in time order. Equal times keep the order of the file. */
#pragma once

#include "base/heap.h"
#include "sources/perfdata/segments.h"

typedef struct PerfOrder {
  const PerfAttrs *attrs;
  PerfStore *store;
  TimeHeap heap;
  uint64_t added;
  int64_t settled; /* nothing later is given out yet */
  bool top_given;
  Error error;
} PerfOrder;

/* Takes over a list of segments, even when it fails for want of memory. Call it only after
 * perfdata_order_next gave NULL. */
bool perfdata_order_add(PerfOrder *order, PerfSegment *segments);
/* The next kept record, valid until the next call. NULL when none is settled, or on an error. */
const PerfItem *perfdata_order_next(PerfOrder *order);
void perfdata_order_free(PerfOrder *order);
