/* Samples of counters: beside switches they show who runs, and alone they give an estimate. */
#include "stages/sched/rules.h"

enum { SHORTEST_PERIOD = 10 * 1000 /* the kernel's limit for clock samples, in ns */ };

void on_counter_sample(Tracker *tracker, const Event *event, RuleFields fields) {
  (void)fields;
  Thread *thread =
      tracker->evidence >= EVIDENCE_RECORDS ? tracker_header_thread(tracker, event) : NULL;
  if (thread)
    tracker_sight(tracker, thread, event);
}

/* The turn keeps the stack of its 1st, 2nd, 4th, 8th … sample, which ends up as one from its second
 * half, and spares decoding the others. */
static void keep_stack(Tracker *tracker, const Event *event) {
  Thread *thread = tracker_current(tracker, event);
  if (!thread || !tracker->machine.keeps_history)
    return;
  thread->samples = thread->stack ? thread->samples + 1 : 1;
  if (!(thread->samples & (thread->samples - 1)))
    thread->stack = event_stack(event);
}

static void take_cpu_sample(Tracker *tracker, const Event *event, int64_t weight) {
  Machine *machine = &tracker->machine;
  machine->sampled = true;
  if (!tracker->sampler)
    tracker->sampler = event->schema->type;
  if (tracker->evidence >= EVIDENCE_RECORDS)
    on_counter_sample(tracker, event, NULL);
  else if (tracker->sampler == event->schema->type)
    machine_sample(machine, tracker_header_thread(tracker, event), machine_cpu(machine, event->cpu),
                   event->time, weight);
  keep_stack(tracker, event);
}

void on_clock_sample(Tracker *tracker, const Event *event, RuleFields fields) {
  int64_t period = event_integer(tracker->machine.recording, event, fields[0], 0);
  take_cpu_sample(tracker, event, period >= SHORTEST_PERIOD ? period : 0);
}

/* A cycle lasts a nanosecond at most; samples that follow each other closely tell better. */
void on_cycles_sample(Tracker *tracker, const Event *event, RuleFields fields) {
  int64_t weight = event_integer(tracker->machine.recording, event, fields[0], 0);
  const Thread *thread = machine_find_local(&tracker->machine, event->tid);
  if (weight > 0 && thread && thread->state == STATE_RUNNING) {
    int64_t gap = time_between(thread->seen, event->time);
    if (gap > 0 && gap < weight)
      weight = gap;
  }
  take_cpu_sample(tracker, event, weight > 0 ? weight : 0);
}
