/* A min-heap by time, for merging ordered runs. A zeroed TimeHeap is empty; items[0] is the top. */
#pragma once

#include "base/array.h"

typedef struct TimeHeapItem {
  int64_t time;
  uint64_t rank; /* settles ties */
  void *run;
} TimeHeapItem;

typedef ARRAY(TimeHeapItem) TimeHeap;

static inline bool time_heap_before(const TimeHeapItem *a, const TimeHeapItem *b) {
  return a->time < b->time || (a->time == b->time && a->rank < b->rank);
}

static inline bool time_heap_push(TimeHeap *heap, TimeHeapItem item) {
  if (!array_reserve(heap, 1))
    return false;
  size_t at = heap->count++;
  for (; at && time_heap_before(&item, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
    heap->items[at] = heap->items[(at - 1) / 2];
  heap->items[at] = item;
  return true;
}

static inline __attribute__((always_inline)) void time_heap_replace_top(TimeHeap *heap,
                                                                        TimeHeapItem item) {
  TimeHeapItem *items = heap->items;
  size_t at = 0;
  for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
    child += child + 1 < heap->count && time_heap_before(&items[child + 1], &items[child]);
    if (!time_heap_before(&items[child], &item))
      break;
    items[at] = items[child];
  }
  items[at] = item;
}

/* The top's run has gone on to `time`. */
static inline __attribute__((always_inline)) void time_heap_advance(TimeHeap *heap, int64_t time) {
  time_heap_replace_top(heap, (TimeHeapItem){time, heap->items[0].rank, heap->items[0].run});
}

static inline void time_heap_pop(TimeHeap *heap) {
  heap->count--;
  time_heap_replace_top(heap, heap->items[heap->count]);
}
