#include "sources/nettrace/queue.h"

#include <string.h>

static size_t room_for(const NetRecord *record) {
  return (sizeof *record + record->size + 7) & ~(size_t)7;
}

static NetRecord *record_at(const NetQueue *queue, size_t offset) {
  return (void *)(queue->records.items + offset);
}

static bool before(NetWaiting a, NetWaiting b) {
  return a.ticks != b.ticks ? a.ticks < b.ticks : a.offset < b.offset;
}

static void sift_up(NetWaiting *heap, size_t at, NetWaiting item) {
  for (; at > 0 && before(item, heap[(at - 1) / 2]); at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = item;
}

bool nettrace_queue_add(NetQueue *queue, int64_t ticks, const NetRecord *record,
                        const void *payload) {
  size_t room = room_for(record);
  if (!array_reserve(&queue->records, room) || !array_reserve(&queue->heap, 1))
    return false;
  NetRecord *copy = record_at(queue, queue->records.count);
  *copy = *record;
  memcpy(copy + 1, payload, record->size);
  sift_up(queue->heap.items, queue->heap.count++, (NetWaiting){ticks, queue->records.count});
  queue->records.count += room;
  queue->waiting_bytes += room;
  return true;
}

const NetRecord *nettrace_queue_take(NetQueue *queue, int64_t until, int64_t *ticks) {
  NetWaiting *heap = queue->heap.items;
  if (queue->heap.count == 0 || heap[0].ticks > until)
    return NULL;
  const NetRecord *record = record_at(queue, heap[0].offset);
  *ticks = heap[0].ticks;
  queue->waiting_bytes -= room_for(record);

  size_t count = --queue->heap.count;
  size_t hole = 0;
  for (size_t child = 1; child < count; child = 2 * hole + 1) {
    child += child + 1 < count && before(heap[child + 1], heap[child]);
    heap[hole] = heap[child];
    hole = child;
  }
  sift_up(heap, hole, heap[count]);
  return record;
}

static int by_offset(const void *a, const void *b) {
  const NetWaiting *first = a;
  const NetWaiting *second = b;
  return (first->offset > second->offset) - (first->offset < second->offset);
}

void nettrace_queue_tidy(NetQueue *queue) {
  if (queue->waiting_bytes >= queue->records.count / 2)
    return;
  NetWaiting *heap = queue->heap.items;
  qsort(heap, queue->heap.count, sizeof *heap, by_offset);
  queue->records.count = 0;
  for (size_t i = 0; i < queue->heap.count; i++) {
    const NetRecord *record = record_at(queue, heap[i].offset);
    size_t room = room_for(record);
    memmove(record_at(queue, queue->records.count), record, room);
    sift_up(heap, i, (NetWaiting){heap[i].ticks, queue->records.count});
    queue->records.count += room;
  }
}

void nettrace_queue_free(NetQueue *queue) {
  array_free(&queue->heap);
  array_free(&queue->records);
}
