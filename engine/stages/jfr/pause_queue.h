/* One JVM's pauses. A pause's cause is reported when its collection ends, which may be several
 * pauses later, so they wait in a queue and leave it in the order in which they ended. */
#pragma once

#include "base/array.h"
#include "base/time.h"

/* Amounts that are not known are NO_TIME. Texts outlive the JVM, and may be NULL. */
typedef struct CpuTime {
  int64_t user;
  int64_t system;
} CpuTime;

typedef struct QueuedPause {
  int64_t duration;
  int32_t tid;
  const char *comm;
  const char *name;
  bool urgent; /* does not wait for its collection */

  /* Filled in by the queue. */
  int64_t start;
  int64_t collection;
  int64_t safepoint;
  CpuTime cpu;
  const char *reason;
  bool collection_ended;
} QueuedPause;

typedef struct PauseQueue {
  ARRAY(QueuedPause) pauses;
  size_t taken;

  /* The latest of each, for the pause that follows it. */
  int64_t safepoint_duration;
  int64_t safepoint_end;
  CpuTime cpu;
  int64_t cpu_time;
  int64_t cpu_collection;
  const char *reason;
  int64_t ended_collection;
} PauseQueue;

/* What a pause should wait for. */
typedef struct Awaited {
  bool for_collection;
  bool for_cpu_time;
} Awaited;

PauseQueue pause_queue_new(void);
void pause_queue_note_safepoint(PauseQueue *queue, int64_t time, int64_t duration);
/* Returns the new pause for the caller to complete; NULL without memory. */
QueuedPause *pause_queue_add(PauseQueue *queue, int64_t start, int64_t collection);
void pause_queue_note_cpu(PauseQueue *queue, int64_t time, int64_t collection, CpuTime cpu);
void pause_queue_note_collection(PauseQueue *queue, int64_t collection, const char *reason);
/* Takes the oldest pause if it is done waiting, else gives NULL. It lasts until the next call. */
const QueuedPause *pause_queue_take(PauseQueue *queue, Awaited awaited);
