#include "stages/jfr/jvm.h"

#include <string.h>

enum {
  /* A collection's event may be lost, so only this many pauses wait for one. */
  QUEUE_LIMIT = 1024,
  /* Short safepoints may be left out, so one that ended longer ago is some other operation's. */
  LONGEST_GAP_AFTER_SAFEPOINT = 20 * 1000 * 1000,
};

Jvm jvm_new(void) {
  return (Jvm){.safepoint_end = NO_TIME, .cpu_collection = NO_TIME, .ended_collection = NO_TIME};
}

void jvm_safepoint_reached(Jvm *jvm, int64_t time, int64_t duration) {
  jvm->safepoint_end = time;
  jvm->safepoint_duration = duration;
}

bool jvm_paused(Jvm *jvm, JvmPause pause) {
  int64_t gap = time_between(jvm->safepoint_end, pause.start);
  bool follows = jvm->safepoint_end != NO_TIME && gap >= 0 && gap <= LONGEST_GAP_AFTER_SAFEPOINT;
  pause.safepoint = follows ? jvm->safepoint_duration : NO_TIME;
  if (follows)
    jvm->safepoint_end = NO_TIME;
  bool measured = jvm->cpu_collection == pause.collection && jvm->cpu_time >= pause.start;
  pause.cpu = measured ? jvm->cpu : (JvmCpuTime){NO_TIME, NO_TIME};
  pause.collection_ended = pause.collection == jvm->ended_collection;
  pause.reason = pause.collection_ended ? jvm->reason : NULL;

  if (jvm->taken && jvm->taken >= jvm->queue.count / 2) {
    jvm->queue.count -= jvm->taken;
    memmove(jvm->queue.items, jvm->queue.items + jvm->taken, jvm->queue.count * sizeof pause);
    jvm->taken = 0;
  }
  return array_push(&jvm->queue, pause);
}

/* Depending on the collector, this comes just before its pause ends or just after. */
void jvm_cpu_reported(Jvm *jvm, int64_t time, int64_t collection, JvmCpuTime cpu) {
  JvmPause *last = jvm->taken < jvm->queue.count ? &jvm->queue.items[jvm->queue.count - 1] : NULL;
  if (last && last->collection == collection && last->cpu.user == NO_TIME) {
    last->cpu = cpu;
    return;
  }
  jvm->cpu = cpu;
  jvm->cpu_time = time;
  jvm->cpu_collection = collection;
}

void jvm_collection_ended(Jvm *jvm, int64_t collection, const char *reason) {
  jvm->ended_collection = collection;
  jvm->reason = reason;
  for (size_t i = jvm->taken; i < jvm->queue.count; i++) {
    JvmPause *pause = &jvm->queue.items[i];
    if (pause->collection == collection) {
      pause->reason = reason;
      pause->collection_ended = true;
    }
  }
}

const JvmPause *jvm_take(Jvm *jvm, JvmPatience patience) {
  size_t waiting = jvm->queue.count - jvm->taken;
  if (!waiting)
    return NULL;
  const JvmPause *pause = &jvm->queue.items[jvm->taken];
  bool lacks_reason = !pause->collection_ended && !pause->urgent;
  if ((patience.for_collection && lacks_reason && waiting < QUEUE_LIMIT) ||
      (patience.for_cpu_time && pause->cpu.user == NO_TIME && waiting == 1))
    return NULL;
  jvm->taken++;
  return pause;
}
