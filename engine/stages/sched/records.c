/* perf's bookkeeping records. Their ids are those of the recorder's pid namespace. */
#include "stages/sched/rules.h"

static bool read_flag(Feed *feed, const Event *event, const Field *field) {
  Value value = feed_read_field(feed, event, field);
  return (value.kind == VALUE_BOOLEAN || value.kind == VALUE_INTEGER) && value.integer;
}

/* Records show every switch, so a thread that first appears leaving its CPU has been on it since
 * the trace began. */
static Thread *record_thread(Feed *feed, const Event *event, Cpu *cpu, bool out) {
  Machine *machine = &feed->machine;
  if (event->tid < 0)
    return out && cpu ? cpu->current : NULL;
  Thread *thread = machine_find_local(machine, event->tid);
  if (thread && thread->state == STATE_EXITED)
    feed_forget(feed, event->tid, event->time);
  const Source *source = event->source;
  bool from_start = !thread && out && event->tid && !feed->cpu_wide &&
                    machine->lost_at == NO_TIME && source && source->start != NO_TIME &&
                    (!cpu || !cpu->used);
  int64_t start = from_start ? time_add(source->start, source->shift) : event->time;
  if (start < event->time && (thread = machine_thread(machine, event->tid, start)))
    machine_sight(machine, thread, cpu, start);
  return feed_header_thread(feed, event);
}

void feed_switch_record(Feed *feed, const Event *event, FeedFields fields) {
  enum { OUT, PREEMPTED, OTHER_TID };
  Machine *machine = &feed->machine;
  machine->shows_entries = true;
  feed->cpu_wide = fields[OTHER_TID] != NULL;
  bool out = read_flag(feed, event, fields[OUT]);
  Cpu *cpu = machine_cpu(machine, event->cpu);
  if (feed->basis == BASIS_TRACEPOINTS) {
    /* sched_switch tells more, but in a per-task recording only records show a switch-in. */
    Thread *thread = out ? NULL : feed_header_thread(feed, event);
    if (thread && thread->state != STATE_RUNNING)
      machine_switch_in(machine, thread, cpu, event->time);
    if (thread)
      thread->followed = true;
    return;
  }
  Thread *thread = record_thread(feed, event, cpu, out);
  if (!thread && event->tid != 0)
    return;
  if (!out) {
    machine_switch_in(machine, thread, cpu, event->time);
    return;
  }
  Departure departure = {.state = STATE_SLEEPING};
  if (thread && read_flag(feed, event, fields[PREEMPTED])) {
    int32_t next_tid = feed_read_id(feed, event, fields[OTHER_TID], NO_ID);
    const Thread *next = feed_thread_on(feed, NULL, next_tid, event->time);
    departure.state = STATE_RUNNABLE;
    departure.successor = next ? next->number : next_tid == 0 ? THREAD_KERNEL : THREAD_NONE;
  }
  machine_switch_out(machine, thread, cpu, event->time, departure);
}

/* perf makes up COMM and FORK records for the threads that exist when it starts. They prove
 * nothing about who runs, unlike an exec or a fork by a running parent. */
void feed_comm(Feed *feed, const Event *event, FeedFields fields) {
  enum { COMM, EXEC, TID };
  Thread *thread =
      machine_find_local(&feed->machine, feed_read_id(feed, event, fields[TID], event->tid));
  if (feed->basis >= BASIS_RECORDS && read_flag(feed, event, fields[EXEC]) &&
      (thread = feed_header_thread(feed, event)))
    feed_sight(feed, thread, event);
  if (thread && thread->state != STATE_EXITED)
    machine_name(&feed->machine, thread, feed_read_field(feed, event, fields[COMM]));
}

void feed_fork(Feed *feed, const Event *event, FeedFields fields) {
  enum { TID, PARENT_TID, PID };
  Machine *machine = &feed->machine;
  int32_t tid = feed_read_id(feed, event, fields[TID], NO_ID);
  if (machine->namespaced) {
    map_remove(&machine->by_local_tid, (uint32_t)tid);
    return;
  }
  feed_forget(feed, tid, event->time);
  const Thread *parent =
      machine_find_local(machine, feed_read_id(feed, event, fields[PARENT_TID], NO_ID));
  if (feed->basis != BASIS_RECORDS || !parent || parent->state != STATE_RUNNING)
    return;
  Thread *child = feed_thread_on(feed, NULL, tid, event->time);
  if (!child)
    return;
  machine_identify(machine, child, feed_read_id(feed, event, fields[PID], NO_ID), tid);
  machine_name(machine, child, value_string(parent->comm));
  machine_wake(machine, child, NULL, event->time, parent->number);
}

/* A recording of some threads stops following each at its EXIT; one of whole CPUs goes on. */
void feed_exit_record(Feed *feed, const Event *event, FeedFields fields) {
  Machine *machine = &feed->machine;
  Thread *thread = machine_find_local(machine, feed_read_id(feed, event, fields[0], event->tid));
  if (!thread || thread->state == STATE_EXITED)
    return;
  if (feed->basis == BASIS_TRACEPOINTS ? machine_is_partial(machine) : !feed->cpu_wide)
    machine_exit(machine, thread, event->time);
  thread->exiting = true;
}

void feed_lost(Feed *feed, const Event *event, FeedFields fields) {
  (void)fields;
  if (feed->basis >= BASIS_RECORDS)
    machine_lose(&feed->machine, machine_cpu(&feed->machine, event->cpu), event->time);
}
