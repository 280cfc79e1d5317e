/* gc.thread, for the collector's threads that write events. JFR does not cut their names. */
#include "stages/jfr/jvm.h"

/* When each works for the collector. Those that drive a concurrent cycle sleep through its pauses.
 */
static const struct {
  const char *glob;
  const char *role;
} ROLES[] = {
    {"VM Thread", "pause"},
    {"GC Thread#*", "pause"},
    {"G1 Main Marker", "concurrent"},
    {"G1 Conc#*", "concurrent"},
    {"CMS Main Thread", "concurrent"},
    {"ZDriver*", "concurrent"},
    {"Shenandoah Control Thread", "concurrent"},
    {"ZWorker*", "both"},
    {"XWorker*", "both"},
    {"Shenandoah GC Threads#*", "both"},
};

static bool on_event(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  const Event *event = raw->event;
  if (event->tid == NO_ID || !event->comm || map_get(&jvm->threads, (uint32_t)event->tid))
    return true;
  if (!map_put(&jvm->threads, (uint32_t)event->tid, true))
    return error_no_memory(&jvm->process.recording->error);
  Origin origin = jvm_origin(&jvm->process);
  for (size_t i = 0; i < COUNT_OF(ROLES); i++)
    if (glob_matches(ROLES[i].glob, event->comm))
      return jvm_emit(&stage_of(jvm)->outputs, GC_THREAD, &origin,
                      &(GcThread){value_string(ROLES[i].role)});
  return true;
}

const Listener jfr_thread_listeners[] = {
    {"jdk.SafepointBegin", on_event, ONCE_PER_THREAD},
    {"jdk.GCPhasePause", on_event, ONCE_PER_THREAD},
    {"jdk.GCPhaseConcurrent", on_event, ONCE_PER_THREAD},
    {"jdk.GCPhaseParallel", on_event, ONCE_PER_THREAD},
    {"jdk.ZThreadPhase", on_event, ONCE_PER_THREAD},
    {0},
};
