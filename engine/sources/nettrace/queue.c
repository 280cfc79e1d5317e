#include "sources/nettrace/queue.h"

#include <string.h>

static size_t room_for(const NetRecord *record) {
  return (sizeof *record + record->size + 7) & ~(size_t)7;
}

static NetRecord *record_at(const NetQueue *queue, size_t offset) {
  return (void *)(queue->records.items + offset);
}

bool nettrace_queue_add(NetQueue *queue, const NetRecord *record, const void *payload) {
  size_t room = room_for(record);
  size_t offset = queue->records.count;
  if (!array_reserve(&queue->records, room))
    return false;
  if (queue->extendable && record_at(queue, queue->newest)->ticks <= record->ticks)
    record_at(queue, queue->newest)->continued = true;
  else if (!time_heap_push(&queue->heap, (TimeHeapItem){record->ticks, offset, NULL}))
    return false;
  NetRecord *copy = record_at(queue, offset);
  *copy = *record;
  memcpy(copy + 1, payload, record->size);
  queue->newest = offset;
  queue->extendable = true;
  queue->records.count += room;
  queue->waiting_bytes += room;
  return true;
}

const NetRecord *nettrace_queue_take(NetQueue *queue, int64_t until) {
  if (queue->heap.count == 0 || queue->heap.items[0].time > until)
    return NULL;
  size_t offset = queue->heap.items[0].rank;
  const NetRecord *record = record_at(queue, offset);
  size_t next = offset + room_for(record);
  queue->waiting_bytes -= room_for(record);
  queue->extendable &= offset != queue->newest;
  if (record->continued)
    time_heap_replace_top(&queue->heap, (TimeHeapItem){record_at(queue, next)->ticks, next, NULL});
  else
    time_heap_pop(&queue->heap);
  return record;
}

static int by_offset(const void *a, const void *b) {
  const TimeHeapItem *first = a;
  const TimeHeapItem *second = b;
  return (first->rank > second->rank) - (first->rank < second->rank);
}

static size_t room_for_run(const NetQueue *queue, size_t offset) {
  size_t last = offset;
  while (record_at(queue, last)->continued)
    last += room_for(record_at(queue, last));
  return last + room_for(record_at(queue, last)) - offset;
}

void nettrace_queue_tidy(NetQueue *queue) {
  if (queue->waiting_bytes >= queue->records.count / 2)
    return;
  size_t runs = queue->heap.count;
  qsort(queue->heap.items, runs, sizeof *queue->heap.items, by_offset);
  queue->heap.count = queue->records.count = 0;
  queue->extendable = false;
  /* The heap is rebuilt in place, so it has the room. */
  for (size_t i = 0; i < runs; i++) {
    TimeHeapItem run = queue->heap.items[i];
    size_t room = room_for_run(queue, run.rank);
    memmove(record_at(queue, queue->records.count), record_at(queue, run.rank), room);
    time_heap_push(&queue->heap, (TimeHeapItem){run.time, queue->records.count, NULL});
    queue->records.count += room;
  }
}

void nettrace_queue_free(NetQueue *queue) {
  array_free(&queue->heap);
  array_free(&queue->records);
}
