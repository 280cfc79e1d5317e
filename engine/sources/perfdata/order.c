#include "sources/perfdata/order.h"

bool perfdata_order_add(PerfOrder *order, PerfSegment *segments) {
  while (segments) {
    PerfSegment *segment = segments;
    if (!time_heap_push(&order->waiting, (TimeHeapItem){segment->time, order->added++, segment})) {
      perfdata_segments_free(order->store, segments);
      return error_no_memory(&order->error);
    }
    segments = segment->next;
    segment->next = NULL;
  }
  return true;
}

/* Whether the first waiting segment comes before the next record of those that are begun. */
static bool is_due(const PerfOrder *order) {
  return order->waiting.count && order->waiting.items[0].time <= order->settled &&
         (!order->begun.count || time_heap_before(order->waiting.items, order->begun.items));
}

static bool begin_segment(PerfOrder *order) {
  TimeHeapItem first = order->waiting.items[0];
  PerfSegment *segment = first.run;
  if (!segment->bytes && !perfdata_segment_load(segment, order->attrs, &order->error))
    return false;
  if (!time_heap_push(&order->begun, first))
    return error_no_memory(&order->error);
  time_heap_pop(&order->waiting);
  segment->times = perfdata_sealed_times(segment->bytes + segment->size, segment->count);
  segment->offsets = perfdata_sealed_offsets(segment->bytes + segment->size, segment->count);
  /* The keys have left the cache since they were written. */
  for (const uint8_t *line = (const void *)segment->times; line < segment->bytes + segment->size;
       line += CACHE_LINE)
    __builtin_prefetch(line);
  return true;
}

/* The time of the earliest record in any begun segment but the first. */
static int64_t time_of_second(const TimeHeap *heap) {
  int64_t time = heap->count > 1 ? heap->items[1].time : INT64_MAX;
  return heap->count > 2 && heap->items[2].time < time ? heap->items[2].time : time;
}

/* Takes the next record, and those after it that come before `until`, or until a segment ends. */
static void take_records(PerfOrder *order, PerfOrdered *ordered, int64_t until) {
  TimeHeap heap = order->begun;
  PerfEntry *entry = ordered->entries + ordered->count;
  const PerfEntry *end = ordered->entries + PERFDATA_BATCH_ENTRIES;
  do {
    PerfSegment *top = heap.items[0].run;
    int64_t second = time_of_second(&heap);
    int64_t bound = second < until ? second : until;
    const int64_t *times = top->times;
    size_t taken = top->taken, count = top->count;
    int64_t time = heap.items[0].time;
    do
      *entry++ = (PerfEntry){time, (const void *)(top->bytes + top->offsets[taken])};
    while (++taken < count && (time = times[taken]) < bound && entry < end);
    top->taken = (uint32_t)taken;
    if (taken == count) {
      time_heap_pop(&order->begun);
      top->next = ordered->spent;
      ordered->spent = top;
      ordered->spent_bytes += top->size;
      break;
    }
    time_heap_advance(&heap, time);
  } while (entry < end && heap.items[0].time < until);
  ordered->count = (size_t)(entry - ordered->entries);
}

bool perfdata_order_take(PerfOrder *order, PerfOrdered *ordered) {
  while (!perfdata_ordered_is_full(ordered)) {
    if (is_due(order)) {
      if (!begin_segment(order))
        return false;
      continue;
    }
    if (!order->begun.count || order->begun.items[0].time > order->settled)
      break;
    int64_t next_segment = order->waiting.count ? order->waiting.items[0].time : INT64_MAX;
    take_records(order, ordered, next_segment < order->settled ? next_segment : order->settled);
  }
  return true;
}

static void free_heap(PerfStore *store, TimeHeap *heap) {
  for (size_t i = 0; i < heap->count; i++)
    perfdata_segments_free(store, heap->items[i].run);
  array_free(heap);
}

void perfdata_order_free(PerfOrder *order) {
  free_heap(order->store, &order->waiting);
  free_heap(order->store, &order->begun);
}
