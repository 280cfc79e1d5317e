/* gc.pause. Each is put together from four raw events. */
#include "stages/jfr/jvm.h"

static Value interned_text(const char *text) {
  return text ? value_text(text, interned_size(text)) : value_nil();
}

static bool emit(const Jvm *jvm, const QueuedPause *pause) {
  Origin origin = jvm_origin(&jvm->process);
  origin.tid = pause->tid;
  origin.comm = pause->comm;
  return jvm_emit(&stage_of(jvm)->outputs, GC_PAUSE, &origin,
                  &(GcPause){.start = value_of_time(pause->start),
                             .duration = value_of_time(pause->duration),
                             .safepoint = value_of_time(pause->safepoint),
                             .name = interned_text(pause->name),
                             .reason = interned_text(pause->reason),
                             .collection = value_of_time(pause->collection),
                             .user_time = value_of_time(pause->cpu.user),
                             .system_time = value_of_time(pause->cpu.system),
                             .series = value_nil()});
}

static bool release(Jvm *jvm, Awaited awaited) {
  for (const QueuedPause *pause; (pause = pause_queue_take(&jvm->queue, awaited)) != NULL;)
    if (!emit(jvm, pause))
      return false;
  return true;
}

static bool occurs(const Jvm *jvm, Sign sign) {
  return jvm_occurs(&jvm->process, jfr_sign(jvm, sign));
}

static int64_t integer(const Raw *raw, int field) {
  Value value = raw_number(raw, field);
  return is_known(value) ? value.integer : NO_TIME;
}

/* NULL if the field holds no text, and on a failure. */
static const char *text(const Raw *raw, int field) {
  JfrStage *stage = raw->process->stage;
  Value value = raw_value(raw, field);
  const Name *name = value.kind == VALUE_TEXT ? names_get(&stage->names, value) : NULL;
  return name ? name->text.text : NULL;
}

static bool has_kernel_trace(const Recording *recording) {
  for (size_t i = 0; i < recording->sources.count; i++)
    if (recording->sources.items[i]->rank < RANK_LOG)
      return true;
  return false;
}

static bool add_pause(const Raw *raw, int64_t start, int64_t duration) {
  Jvm *jvm = (Jvm *)raw->process;
  if (start == NO_TIME || duration < 0)
    return true;
  Recording *recording = jvm->process.recording;
  QueuedPause *pause = pause_queue_add(&jvm->queue, start, integer(raw, IN_ID));
  if (!pause)
    return error_no_memory(&recording->error);
  pause->duration = duration;
  pause->tid = raw->event->tid;
  pause->comm = raw->event->comm;
  pause->name = text(raw, IN_NAME);
  /* A kernel trace's history of threads may not last through a concurrent cycle. HotSpot calls a
   * pause that is a whole collection "GC Pause". */
  pause->urgent = recording->wants_states && has_kernel_trace(recording) && pause->name &&
                  strcmp(pause->name, "GC Pause") != 0;
  jvm->in_pauses = time_add(jvm->in_pauses, duration);
  return true;
}

/* Without jdk.GCPhasePause, a collection tells only the sum of its pauses and the longest. */
static bool add_summed_pauses(const Raw *raw, int64_t sum) {
  int64_t start = integer(raw, IN_START), longest = integer(raw, IN_LONGEST);
  if (longest <= 0 || longest >= sum)
    return add_pause(raw, start, sum);
  source_warn(raw->process->source,
              "without jdk.GCPhasePause, a concurrent collection's pauses are shown as two, the "
              "longest at its start and the rest at its end; turn that event on to see each");
  return add_pause(raw, start, longest) &&
         add_pause(raw, time_between(sum - longest, raw->event->time), sum - longest);
}

static bool end_collection(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  int64_t sum = integer(raw, IN_SUM);
  if (sum > 0) {
    jvm->in_collections = time_add(jvm->in_collections, sum);
    if (!occurs(jvm, HAS_PAUSES) && !add_summed_pauses(raw, sum))
      return false;
  }
  pause_queue_note_collection(&jvm->queue, integer(raw, IN_ID), text(raw, IN_CAUSE));
  return true;
}

enum { SAFEPOINT, PAUSE, CPU_TIME, COLLECTION };

static bool absorb(const Raw *raw, PauseQueue *queue) {
  switch (raw->detail) {
  case SAFEPOINT:
    pause_queue_note_safepoint(queue, raw->event->time, integer(raw, IN_DURATION));
    return true;
  case PAUSE:
    return add_pause(raw, integer(raw, IN_START), integer(raw, IN_DURATION));
  case CPU_TIME:
    pause_queue_note_cpu(queue, raw->event->time, integer(raw, IN_ID),
                         (CpuTime){integer(raw, IN_USER), integer(raw, IN_SYSTEM)});
    return true;
  default:
    return end_collection(raw);
  }
}

static bool handle(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  if (!jvm->has_queue)
    jvm->queue = pause_queue_new();
  jvm->has_queue = true;
  jvm->has_collections = jvm->has_collections || occurs(jvm, HAS_COLLECTIONS);
  jvm->has_cpu_times = jvm->has_cpu_times || occurs(jvm, HAS_CPU_TIMES);
  Awaited awaited = {.for_collection = jvm->has_collections,
                     .for_cpu_time = raw->detail != SAFEPOINT && jvm->has_cpu_times};
  return absorb(raw, &jvm->queue) && release(jvm, awaited);
}

const Listener jfr_pause_listeners[] = {
    {"jdk.SafepointBegin", handle, SAFEPOINT},
    {"jdk.GCPhasePause", handle, PAUSE},
    {"jdk.GCCPUTime", handle, CPU_TIME},
    {"jdk.GarbageCollection", handle, COLLECTION},
    {0},
};

bool jfr_finish_pauses(Jvm *jvm) {
  if (jvm->in_pauses / 99 < jvm->in_collections / 100)
    source_warn(jvm->process.source,
                "its pauses add up to only %.0f%% of what its collections report; record "
                "jdk.GCPhasePause with a threshold of 0 ms",
                100.0 * (double)jvm->in_pauses / (double)jvm->in_collections);
  return release(jvm, (Awaited){0});
}
