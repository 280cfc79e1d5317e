#include "sources/perfdata/order.h"

/* In bytes. A segment was written long ago, and often by another CPU. */
enum { PREFETCH = 1024 };

bool perfdata_order_add(PerfOrder *order, PerfSegment *segments) {
  while (segments) {
    PerfSegment *segment = segments;
    if (!time_heap_push(&order->heap, (TimeHeapItem){segment->time, order->added++, segment})) {
      perfdata_segments_free(order->store, segments);
      return false;
    }
    segments = segment->next;
    segment->next = NULL;
  }
  return true;
}

/* A segment that was read again also holds the records that are not kept. */
PER_RECORD bool find_kept(const PerfOrder *order, PerfSegment *segment, bool big_endian) {
  Cursor rest = {segment->bytes + segment->taken, segment->bytes + segment->size, big_endian,
                 false};
  PerfItem *item = &segment->item;
  __builtin_prefetch(rest.at + (cursor_left(&rest) > PREFETCH ? PREFETCH : 0));
  while (perfdata_peek_record(rest, &item->record) == RECORD_WHOLE) {
    rest.at += item->record.size;
    if (perfdata_classify(order->attrs, item) && item->kept) {
      segment->taken = (uint32_t)(rest.at - segment->bytes);
      return true;
    }
  }
  return false;
}

PER_RECORD bool take_item(const PerfOrder *order, PerfSegment *segment) {
  return order->attrs->big_endian ? find_kept(order, segment, true)
                                  : find_kept(order, segment, false);
}

static bool begin_segment(PerfOrder *order, PerfSegment *segment) {
  if (!segment->bytes && !perfdata_segment_load(order->store, segment, &order->error))
    return false;
  if (!take_item(order, segment))
    return error_set(&order->error, GCM_BAD_INPUT, "the file changed while it was read");
  segment->item.time = segment->time;
  return true;
}

const PerfItem *perfdata_order_next(PerfOrder *order) {
  TimeHeap *heap = &order->heap;
  if (order->top_given) {
    PerfSegment *given = heap->items[0].run;
    if (take_item(order, given)) {
      time_heap_advance(heap, given->item.time);
    } else {
      time_heap_pop(heap);
      perfdata_segments_free(order->store, given);
    }
  }
  order->top_given = false;
  if (!heap->count || heap->items[0].time > order->settled)
    return NULL;
  PerfSegment *top = heap->items[0].run;
  if (!top->taken && !begin_segment(order, top))
    return NULL;
  order->top_given = true;
  return &top->item;
}

void perfdata_order_free(PerfOrder *order) {
  for (size_t i = 0; i < order->heap.count; i++)
    perfdata_segments_free(order->store, order->heap.items[i].run);
  array_free(&order->heap);
}
