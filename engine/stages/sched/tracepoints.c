/* The scheduler's tracepoints. The ids in their payloads are global. */
#include "stages/sched/rules.h"

#include <string.h>

enum { IN_HARD_INTERRUPT = 0x08, IN_SOFT_INTERRUPT = 0x10 /* of common_flags */ };
enum { DELIVERY_TAKES_AT_MOST = 200 * 1000 /* ns, for a packet on this machine */ };

/* A name seldom changes, so the kernel's 16 bytes are compared before they are decoded. */
PER_SWITCH void read_name(Tracker *tracker, const Event *event, const Field *field,
                          Thread *thread) {
  size_t size = sizeof thread->raw_comm;
  if (field && field->layout == FIELD_CHARS && field->size == size &&
      (uint64_t)field->offset + size <= event->size) {
    const char *raw = (const char *)event->payload + field->offset;
    if (thread->comm && memcmp(thread->raw_comm, raw, size) == 0)
      return;
    machine_name(&tracker->machine, thread, tracker_read_field(tracker, event, field));
    memcpy(thread->raw_comm, raw, size);
    return;
  }
  machine_name(&tracker->machine, thread, tracker_read_field(tracker, event, field));
}

static ThreadState state_of_letters(Value letters) {
  switch (letters.size ? letters.text[0] : '\0') {
  case 'R':
    return STATE_RUNNABLE;
  case 'D': /* before Linux 4.14, an idle kernel thread is "D|N" */
    return memchr(letters.text, 'N', letters.size) ? STATE_SLEEPING : STATE_IO;
  case 'T':
  case 't':
    return STATE_STOPPED;
  case 'X':
  case 'x':
  case 'Z':
    return STATE_EXITED;
  default:
    return STATE_SLEEPING;
  }
}

/* The bits of Linux 4.14 and later, for a trace that does not name its own. */
static ThreadState state_of_bits(int64_t bits) {
  if (!(bits & 0xff))
    return STATE_RUNNABLE;
  if (bits & 0x30)
    return STATE_EXITED;
  return bits & 0x0c ? STATE_STOPPED : bits & 0x02 ? STATE_IO : STATE_SLEEPING;
}

static ThreadState read_state(Tracker *tracker, const Event *event, const Field *field) {
  Value value = tracker_read_field(tracker, event, field);
  if (value.kind != VALUE_INTEGER)
    return value.kind == VALUE_TEXT ? state_of_letters(value) : STATE_UNKNOWN;
  KnownState *known =
      &tracker->states[hash_mix((uint64_t)value.integer) % COUNT_OF(tracker->states)];
  if (known->field != field || known->bits != value.integer) {
    const SchemaOps *ops = event->schema->ops;
    Value name = ops && ops->symbol ? ops->symbol(event, field) : value_nil();
    ThreadState state =
        name.kind == VALUE_TEXT ? state_of_letters(name) : state_of_bits(value.integer);
    *known = (KnownState){field, value.integer, state};
  }
  return known->state;
}

void on_switch(Tracker *tracker, const Event *event, RuleFields fields) {
  enum { PREV_PID, NEXT_PID, PREV_STATE, PREV_COMM, NEXT_COMM };
  Machine *machine = &tracker->machine;
  int32_t prev_tid = tracker_read_id(tracker, event, fields[PREV_PID], NO_ID);
  int32_t next_tid = tracker_read_id(tracker, event, fields[NEXT_PID], NO_ID);
  if (prev_tid == NO_ID || next_tid == NO_ID)
    return;
  Cpu *cpu = machine_cpu(machine, event->cpu);
  Thread *prev = tracker_thread_on(tracker, cpu, prev_tid, event->time);
  Departure departure = {0};
  if (prev) {
    tracker->ids_compared = true;
    machine_identify(machine, prev, event->pid, event->tid);
    read_name(tracker, event, fields[PREV_COMM], prev);
    departure.state = read_state(tracker, event, fields[PREV_STATE]);
    if (prev->freezing && departure.state == STATE_SLEEPING)
      departure.state = STATE_STOPPED;
    prev->freezing &= departure.state == STATE_RUNNABLE;
    if (machine->keeps_history || (machine->keeps_finished && !machine_only_tallies(machine, prev)))
      departure.stack = event_stack(event);
  }
  Thread *next =
      next_tid == prev_tid ? NULL : tracker_thread_on(tracker, NULL, next_tid, event->time);
  departure.successor = next ? next->number : THREAD_KERNEL;
  if (next && !next->followed)
    read_name(tracker, event, fields[NEXT_COMM], next);
  machine_switch_out(machine, prev, cpu, event->time, departure);
  machine_switch_in(machine, next, cpu, event->time);
}

static bool delivers(const Thread *waker, const Event *event) {
  return waker && waker->sent_at &&
         time_between(waker->sent_at, event->time) < DELIVERY_TAKES_AT_MOST;
}

static uint32_t find_waker(Tracker *tracker, const Event *event, const Field *flags) {
  Machine *machine = &tracker->machine;
  const Cpu *cpu = machine_cpu(machine, event->cpu);
  Thread *waker = cpu ? cpu->current : NULL;
  if (waker && waker->local_tid == event->tid) {
    waker->seen = event->time;
    if (waker->local_pid == NO_ID && tracker->ids_compared)
      machine_identify(machine, waker, event->pid, event->tid);
  } else {
    Thread *named = tracker_header_thread(tracker, event);
    if (named)
      tracker_sight(tracker, named, event);
    if (named || (event->tid >= 0 && !machine->namespaced))
      waker = named;
  }
  Value read = tracker_read_field(tracker, event, flags);
  int64_t context = read.kind == VALUE_INTEGER ? read.integer : 0;
  if ((context & IN_HARD_INTERRUPT) || ((context & IN_SOFT_INTERRUPT) && !delivers(waker, event)))
    return THREAD_KERNEL;
  return waker ? waker->number : event->tid == 0 ? THREAD_KERNEL : THREAD_NONE;
}

enum { WAKE_PID, WAKE_COMM, WAKE_TARGET_CPU, WAKE_FLAGS };

void on_waking(Tracker *tracker, const Event *event, RuleFields fields) {
  Machine *machine = &tracker->machine;
  if (tracker->evidence < EVIDENCE_RECORDS && tracker->sampler)
    return;
  uint32_t waker = find_waker(tracker, event, fields[WAKE_FLAGS]);
  Thread *thread = tracker_thread_on(
      tracker, NULL, tracker_read_id(tracker, event, fields[WAKE_PID], NO_ID), event->time);
  if (!thread)
    return;
  if (!thread->followed)
    read_name(tracker, event, fields[WAKE_COMM], thread);
  Cpu *target =
      machine_cpu(machine, tracker_read_id(tracker, event, fields[WAKE_TARGET_CPU], NO_ID));
  machine_wake(machine, thread, target, event->time, waker);
}

/* sched_wakeup completes what sched_waking began, so only one of the two counts. */
void on_wakeup(Tracker *tracker, const Event *event, RuleFields fields) {
  if (!tracker->has_waking)
    on_waking(tracker, event, fields);
}

void on_wakeup_new(Tracker *tracker, const Event *event, RuleFields fields) {
  tracker_forget(tracker, tracker_read_id(tracker, event, fields[WAKE_PID], NO_ID), event->time);
  on_waking(tracker, event, fields);
  int32_t tid = tracker_read_id(tracker, event, fields[WAKE_PID], NO_ID);
  Thread *child = map_get_pointer(&tracker->machine.by_tid, (uint32_t)tid);
  if (child && child->woken == event->time) {
    child->creator = child->other;
    child->born = event->time;
  }
}

/* A packet for this machine is delivered at once, in a soft interrupt of the thread that sent it.
 * The wakeups of that interrupt are the thread's own. */
void on_local_packet(Tracker *tracker, const Event *event, RuleFields fields) {
  int64_t context = event_integer(tracker->machine.recording, event, fields[0], 0);
  Thread *sender = tracker_current(tracker, event);
  if (sender && !(context & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT)))
    sender->sent_at = event->time;
}

/* Frozen threads look asleep. The last to freeze reports it, just before it leaves its CPU. */
void on_frozen(Tracker *tracker, const Event *event, RuleFields fields) {
  Thread *thread = tracker_current(tracker, event);
  if (thread)
    thread->freezing = event_integer(tracker->machine.recording, event, fields[0], 0) == 1;
}

void on_rename(Tracker *tracker, const Event *event, RuleFields fields) {
  enum { NEW_COMM, PID };
  int32_t tid = tracker_read_id(tracker, event, fields[PID], NO_ID);
  Thread *thread = map_get_pointer(&tracker->machine.by_tid, (uint32_t)tid);
  if (thread && thread->state != STATE_EXITED)
    machine_name(&tracker->machine, thread, tracker_read_field(tracker, event, fields[NEW_COMM]));
}
