#include "sources/nettrace/queue.h"

#include <string.h>

static size_t room_for(const NetRecord *record) {
  return (sizeof *record + record->size + 7) & ~(size_t)7;
}

static NetRecord *record_at(const NetQueue *queue, size_t offset) {
  return (void *)(queue->records.items + offset);
}

bool nettrace_queue_add(NetQueue *queue, int64_t ticks, const NetRecord *record,
                        const void *payload) {
  size_t room = room_for(record);
  if (!array_reserve(&queue->records, room) ||
      !time_heap_push(&queue->heap, (TimeHeapItem){ticks, queue->records.count, NULL}))
    return false;
  NetRecord *copy = record_at(queue, queue->records.count);
  *copy = *record;
  memcpy(copy + 1, payload, record->size);
  queue->records.count += room;
  queue->waiting_bytes += room;
  return true;
}

const NetRecord *nettrace_queue_take(NetQueue *queue, int64_t until, int64_t *ticks) {
  const TimeHeapItem *oldest = queue->heap.items;
  if (queue->heap.count == 0 || oldest->time > until)
    return NULL;
  const NetRecord *record = record_at(queue, oldest->rank);
  *ticks = oldest->time;
  queue->waiting_bytes -= room_for(record);
  time_heap_pop(&queue->heap);
  return record;
}

static int by_offset(const void *a, const void *b) {
  const TimeHeapItem *first = a;
  const TimeHeapItem *second = b;
  return (first->rank > second->rank) - (first->rank < second->rank);
}

void nettrace_queue_tidy(NetQueue *queue) {
  if (queue->waiting_bytes >= queue->records.count / 2)
    return;
  size_t waiting = queue->heap.count;
  qsort(queue->heap.items, waiting, sizeof *queue->heap.items, by_offset);
  queue->heap.count = queue->records.count = 0;
  /* The heap is rebuilt in place, so it has the room. */
  for (size_t i = 0; i < waiting; i++) {
    TimeHeapItem item = queue->heap.items[i];
    size_t room = room_for(record_at(queue, item.rank));
    memmove(record_at(queue, queue->records.count), record_at(queue, item.rank), room);
    time_heap_push(&queue->heap, (TimeHeapItem){item.time, queue->records.count, NULL});
    queue->records.count += room;
  }
}

void nettrace_queue_free(NetQueue *queue) {
  array_free(&queue->heap);
  array_free(&queue->records);
}
