/* The rules of tracker.c, one for each kind of event, and what they share. */
#pragma once

#include "stages/sched/tracker.h"

PER_SWITCH Value tracker_read_field(Tracker *tracker, const Event *event, const Field *field) {
  return field ? event_read(tracker->machine.recording, event, field) : value_nil();
}

/* NO_ID if the field holds none. A kernel's binary formats take the short way. */
PER_SWITCH int32_t tracker_read_id(Tracker *tracker, const Event *event, const Field *field,
                                   int32_t otherwise) {
  int32_t number;
  if (field && event_read_int(event, field, &number))
    return number >= 0 ? number : NO_ID;
  Value value = field ? event_decode(tracker->machine.recording, event, field) : value_nil();
  int64_t id = value.kind == VALUE_INTEGER ? value.integer : otherwise;
  return id >= 0 && id <= INT32_MAX ? (int32_t)id : NO_ID;
}

/* NULL for the idle task. */
static inline Thread *tracker_thread_on(Tracker *tracker, const Cpu *cpu, int32_t tid,
                                        int64_t time) {
  if (cpu && cpu->current && cpu->current->tid == tid)
    return cpu->current;
  return tid > 0 ? machine_thread(&tracker->machine, tid, time) : NULL;
}

/* The thread that is known to run on the event's CPU, if the event is its own. */
static inline Thread *tracker_current(Tracker *tracker, const Event *event) {
  const Cpu *cpu = machine_cpu(&tracker->machine, event->cpu);
  return cpu && cpu->current && cpu->current->local_tid == event->tid ? cpu->current : NULL;
}

/* The thread in the event's header; NULL if that is the idle task, or cannot be told. */
Thread *tracker_header_thread(Tracker *tracker, const Event *event);
/* An event other than a switch was caused by this thread, which is therefore running. */
void tracker_sight(Tracker *tracker, Thread *thread, const Event *event);
/* A new thread has this tid, so the last one that had it is gone, whether or not that was seen. */
void tracker_forget(Tracker *tracker, int32_t tid, int64_t time);

/* tracepoints.c */
RuleApply on_switch, on_waking, on_wakeup, on_wakeup_new, on_local_packet, on_frozen, on_rename;
/* calls.c */
RuleApply on_enter_call, on_exit_call, on_socket_read;
/* records.c */
RuleApply on_switch_record, on_comm, on_fork, on_exit_record, on_lost;
/* readings.c. The last two fill in what a switch record does not tell. */
RuleApply on_reading;
void readings_describe_sleep(const Thread *thread, int64_t time, Departure *departure);
void readings_date_wakeup(Thread *thread, int64_t time);
/* samples.c */
RuleApply on_counter_sample, on_clock_sample, on_cycles_sample;
