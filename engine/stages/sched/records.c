/* perf's bookkeeping records. Their ids are those of the recorder's pid namespace. */
#include "stages/sched/rules.h"

static bool read_flag(Tracker *tracker, const Event *event, const Field *field) {
  Value value = tracker_read_field(tracker, event, field);
  return (value.kind == VALUE_BOOLEAN || value.kind == VALUE_INTEGER) && value.integer;
}

/* Records show every switch, so a thread that first appears leaving its CPU has been on it since
 * the trace began. */
static Thread *record_thread(Tracker *tracker, const Event *event, Cpu *cpu, bool out) {
  Machine *machine = &tracker->machine;
  if (event->tid < 0)
    return out && cpu ? cpu->current : NULL;
  Thread *thread = machine_find_local(machine, event->tid);
  if (thread && thread->state == STATE_EXITED)
    tracker_forget(tracker, event->tid, event->time);
  const Source *source = event->source;
  bool from_start = !thread && out && event->tid && !tracker->cpu_wide &&
                    machine->lost_at == NO_TIME && source && source->start != NO_TIME &&
                    (!cpu || !cpu->used);
  int64_t start = from_start ? time_add(source->start, source->shift) : event->time;
  if (start < event->time && (thread = machine_thread(machine, event->tid, start)))
    machine_sight(machine, thread, cpu, start);
  return tracker_header_thread(tracker, event);
}

void on_switch_record(Tracker *tracker, const Event *event, RuleFields fields) {
  enum { OUT, PREEMPTED, OTHER_TID };
  Machine *machine = &tracker->machine;
  machine->shows_entries = true;
  tracker->cpu_wide = fields[OTHER_TID] != NULL;
  bool out = read_flag(tracker, event, fields[OUT]);
  Cpu *cpu = machine_cpu(machine, event->cpu);
  if (tracker->evidence == EVIDENCE_TRACEPOINTS) {
    /* sched_switch tells more, but in a per-task recording only records show a switch-in. */
    Thread *thread = out ? NULL : tracker_header_thread(tracker, event);
    if (thread && thread->state != STATE_RUNNING)
      machine_switch_in(machine, thread, cpu, event->time);
    if (thread)
      thread->followed = true;
    return;
  }
  Thread *thread = record_thread(tracker, event, cpu, out);
  if (!thread && event->tid != 0)
    return;
  if (!out) {
    if (thread)
      readings_date_wakeup(thread, event->time);
    machine_switch_in(machine, thread, cpu, event->time);
    return;
  }
  Departure departure = {.state = STATE_SLEEPING};
  if (thread && read_flag(tracker, event, fields[PREEMPTED])) {
    int32_t next_tid = tracker_read_id(tracker, event, fields[OTHER_TID], NO_ID);
    const Thread *next = tracker_thread_on(tracker, NULL, next_tid, event->time);
    departure.state = STATE_RUNNABLE;
    departure.successor = next ? next->number : next_tid == 0 ? THREAD_KERNEL : THREAD_NONE;
  } else if (thread) {
    readings_describe_sleep(thread, event->time, &departure);
  }
  machine_switch_out(machine, thread, cpu, event->time, departure);
}

/* perf makes up COMM and FORK records for the threads that exist when it starts. They prove
 * nothing about who runs, unlike an exec or a fork by a running parent. */
void on_comm(Tracker *tracker, const Event *event, RuleFields fields) {
  enum { COMM, EXEC, TID };
  Thread *thread = machine_find_local(&tracker->machine,
                                      tracker_read_id(tracker, event, fields[TID], event->tid));
  if (tracker->evidence >= EVIDENCE_RECORDS && read_flag(tracker, event, fields[EXEC]) &&
      (thread = tracker_header_thread(tracker, event)))
    tracker_sight(tracker, thread, event);
  if (thread && thread->state != STATE_EXITED)
    machine_name(&tracker->machine, thread, tracker_read_field(tracker, event, fields[COMM]));
}

void on_fork(Tracker *tracker, const Event *event, RuleFields fields) {
  enum { TID, PARENT_TID, PID };
  Machine *machine = &tracker->machine;
  int32_t tid = tracker_read_id(tracker, event, fields[TID], NO_ID);
  if (machine->namespaced) {
    map_remove(&machine->by_local_tid, (uint32_t)tid);
    return;
  }
  tracker_forget(tracker, tid, event->time);
  const Thread *parent =
      machine_find_local(machine, tracker_read_id(tracker, event, fields[PARENT_TID], NO_ID));
  if (tracker->evidence != EVIDENCE_RECORDS || !parent || parent->state != STATE_RUNNING)
    return;
  Thread *child = tracker_thread_on(tracker, NULL, tid, event->time);
  if (!child)
    return;
  machine_identify(machine, child, tracker_read_id(tracker, event, fields[PID], NO_ID), tid);
  machine_name(machine, child, value_string(parent->comm));
  machine_wake(machine, child, NULL, event->time, parent->number);
}

/* A recording of some threads stops following each at its EXIT; one of whole CPUs goes on. */
void on_exit_record(Tracker *tracker, const Event *event, RuleFields fields) {
  Machine *machine = &tracker->machine;
  Thread *thread =
      machine_find_local(machine, tracker_read_id(tracker, event, fields[0], event->tid));
  if (!thread || thread->state == STATE_EXITED)
    return;
  if (thread->creator >= THREAD_FIRST && !thread->died) {
    Thread *creator = machine->threads.items[thread->creator];
    thread->died = event->time;
    thread->exited_before = creator->last_exited;
    creator->last_exited = thread->number;
  }
  if (tracker->evidence == EVIDENCE_TRACEPOINTS ? machine_is_partial(machine) : !tracker->cpu_wide)
    machine_exit(machine, thread, event->time);
  thread->exiting = true;
}

void on_lost(Tracker *tracker, const Event *event, RuleFields fields) {
  (void)fields;
  if (tracker->evidence >= EVIDENCE_RECORDS)
    machine_lose(&tracker->machine, machine_cpu(&tracker->machine, event->cpu), event->time);
}
