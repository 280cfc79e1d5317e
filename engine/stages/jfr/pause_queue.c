#include "stages/jfr/pause_queue.h"

#include <string.h>

enum {
  /* A collection's event may be lost, so only this many pauses wait for one. */
  QUEUE_LIMIT = 1024,
  /* Short safepoints may be left out, so one that ended longer ago is some other operation's. */
  LONGEST_GAP_AFTER_SAFEPOINT = 20 * 1000 * 1000,
};

PauseQueue pause_queue_new(void) {
  return (PauseQueue){
      .safepoint_end = NO_TIME, .cpu_collection = NO_TIME, .ended_collection = NO_TIME};
}

void pause_queue_note_safepoint(PauseQueue *queue, int64_t time, int64_t duration) {
  queue->safepoint_end = time;
  queue->safepoint_duration = duration;
}

QueuedPause *pause_queue_add(PauseQueue *queue, int64_t start, int64_t collection) {
  if (queue->taken && queue->taken >= queue->pauses.count / 2) {
    queue->pauses.count -= queue->taken;
    memmove(queue->pauses.items, queue->pauses.items + queue->taken,
            queue->pauses.count * sizeof *queue->pauses.items);
    queue->taken = 0;
  }
  if (!array_reserve(&queue->pauses, 1))
    return NULL;
  QueuedPause *pause = &queue->pauses.items[queue->pauses.count++];
  pause->start = start;
  pause->collection = collection;
  int64_t gap = time_between(queue->safepoint_end, start);
  bool follows = queue->safepoint_end != NO_TIME && gap >= 0 && gap <= LONGEST_GAP_AFTER_SAFEPOINT;
  pause->safepoint = follows ? queue->safepoint_duration : NO_TIME;
  if (follows)
    queue->safepoint_end = NO_TIME;
  bool measured = queue->cpu_collection == collection && queue->cpu_time >= start;
  pause->cpu = measured ? queue->cpu : (CpuTime){NO_TIME, NO_TIME};
  pause->collection_ended = collection == queue->ended_collection;
  pause->reason = pause->collection_ended ? queue->reason : NULL;
  return pause;
}

/* Depending on the collector, this comes just before its pause ends or just after. */
void pause_queue_note_cpu(PauseQueue *queue, int64_t time, int64_t collection, CpuTime cpu) {
  QueuedPause *last =
      queue->taken < queue->pauses.count ? &queue->pauses.items[queue->pauses.count - 1] : NULL;
  if (last && last->collection == collection && last->cpu.user == NO_TIME) {
    last->cpu = cpu;
    return;
  }
  queue->cpu = cpu;
  queue->cpu_time = time;
  queue->cpu_collection = collection;
}

void pause_queue_note_collection(PauseQueue *queue, int64_t collection, const char *reason) {
  queue->ended_collection = collection;
  queue->reason = reason;
  for (size_t i = queue->taken; i < queue->pauses.count; i++) {
    QueuedPause *pause = &queue->pauses.items[i];
    if (pause->collection == collection) {
      pause->reason = reason;
      pause->collection_ended = true;
    }
  }
}

const QueuedPause *pause_queue_take(PauseQueue *queue, Awaited awaited) {
  size_t waiting = queue->pauses.count - queue->taken;
  if (!waiting)
    return NULL;
  const QueuedPause *pause = &queue->pauses.items[queue->taken];
  bool lacks_reason = !pause->collection_ended && !pause->urgent;
  if ((awaited.for_collection && lacks_reason && waiting < QUEUE_LIMIT) ||
      (awaited.for_cpu_time && pause->cpu.user == NO_TIME && waiting == 1))
    return NULL;
  queue->taken++;
  return pause;
}
