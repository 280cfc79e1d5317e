#include "sources/perfdata/order.h"

/* How many bytes to read ahead in a segment, which has left the cache since it was written. */
enum { PREFETCH = 1024 };

bool perfdata_order_add(PerfOrder *order, PerfSegment *segments) {
  while (segments) {
    PerfSegment *segment = segments;
    if (!time_heap_push(&order->heap, (TimeHeapItem){segment->time, order->added++, segment})) {
      perfdata_segments_free(order->store, segments);
      return error_no_memory(&order->error);
    }
    segments = segment->next;
    segment->next = NULL;
  }
  return true;
}

/* A segment that was read again also holds the records that are not kept. */
PER_RECORD bool find_kept(const PerfAttrs *attrs, PerfSegment *segment, int64_t *time,
                          bool big_endian) {
  Cursor rest = {segment->bytes + segment->taken, segment->bytes + segment->size, big_endian,
                 false};
  PerfItem item;
  if (cursor_left(&rest) > PREFETCH + 64) {
    __builtin_prefetch(rest.at + PREFETCH);
    __builtin_prefetch(rest.at + PREFETCH + 64);
  }
  while (perfdata_peek_record(rest, &item.record) == RECORD_WHOLE) {
    rest.at += item.record.size;
    if (perfdata_classify(attrs, &item) && item.kept) {
      segment->taken = (uint32_t)(rest.at - segment->bytes);
      segment->head = item.record.bytes;
      segment->head_attr = item.attr;
      *time = item.time;
      return true;
    }
  }
  return false;
}

static bool begin_segment(PerfOrder *order, PerfSegment *segment) {
  if (!segment->bytes && !perfdata_segment_load(segment, &order->error))
    return false;
  int64_t stamp;
  return find_kept(order->attrs, segment, &stamp, order->attrs->big_endian) ||
         error_set(&order->error, GCM_BAD_INPUT, "the file changed while it was read");
}

PER_RECORD bool take(PerfOrder *order, PerfOrdered *into, bool big_endian) {
  TimeHeap *heap = &order->heap;
  PerfOrdered ordered = *into;
  while (!perfdata_ordered_is_full(&ordered) && heap->count &&
         heap->items[0].time <= order->settled) {
    PerfSegment *top = heap->items[0].run;
    if (!top->taken && !begin_segment(order, top))
      break;
    int64_t time = heap->items[0].time;
    ordered.entries[ordered.count++] = (PerfEntry){top->head, top->head_attr, time};
    if (find_kept(order->attrs, top, &time, big_endian)) {
      time_heap_advance(heap, time);
    } else {
      time_heap_pop(heap);
      top->next = ordered.spent;
      ordered.spent = top;
      ordered.spent_bytes += top->size;
    }
  }
  *into = ordered;
  return !error_failed(&order->error);
}

bool perfdata_order_take(PerfOrder *order, PerfOrdered *ordered) {
  return order->attrs->big_endian ? take(order, ordered, true) : take(order, ordered, false);
}

void perfdata_order_free(PerfOrder *order) {
  for (size_t i = 0; i < order->heap.count; i++)
    perfdata_segments_free(order->store, order->heap.items[i].run);
  array_free(&order->heap);
}
