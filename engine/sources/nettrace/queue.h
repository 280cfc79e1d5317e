/* Puts events in time order. A file holds runs of one thread after another, so events wait here
 * until the file promises that nothing older follows. */
#pragma once

#include "base/heap.h"
#include "core/event.h"

typedef struct NetRecord {
  int64_t ticks;
  Schema *schema;
  struct NetStack *stack; /* or NULL */
  int32_t pid;
  int32_t tid;
  int32_t cpu;
  uint32_t size; /* of the payload, which follows */
  const char *comm;
  bool continued; /* the next record belongs to the same ordered run; set by the queue */
} NetRecord;

/* A zeroed NetQueue is empty. */
typedef struct NetQueue {
  TimeHeap heap; /* each run's next record, ranked by its offset, which grows in file order */
  Bytes records;
  size_t waiting_bytes;
  size_t newest;   /* the offset of the record added last */
  bool extendable; /* that record still waits */
} NetQueue;

/* False without memory. */
bool nettrace_queue_add(NetQueue *queue, const NetRecord *record, const void *payload);
/* The oldest record if it is no later than `until`, else NULL. Valid until the next add or tidy. */
const NetRecord *nettrace_queue_take(NetQueue *queue, int64_t until);
/* Reuses the room of records that were taken. */
void nettrace_queue_tidy(NetQueue *queue);
void nettrace_queue_free(NetQueue *queue);
