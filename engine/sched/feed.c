#include "sched/feed.h"

#include <string.h>

typedef const Field *const *Fields;

enum {
  IN_INTERRUPT = 0x08 | 0x10,   /* of common_flags: a hard or a soft one */
  SHORTEST_PERIOD = 10 * 1000,  /* the kernel's limit for clock samples */
  SWITCH_LASTS_AT_MOST = 200000 /* ns after its tracepoint, in which samples name the old thread */
};

static inline Value read_field(Feed *feed, const Event *event, const Field *field) {
  return field ? event_read(feed->machine.recording, event, field) : value_nil();
}

static bool read_flag(Feed *feed, const Event *event, const Field *field) {
  Value value = read_field(feed, event, field);
  return (value.kind == VALUE_BOOLEAN || value.kind == VALUE_INTEGER) && value.integer;
}

static inline int32_t read_id(Feed *feed, const Event *event, const Field *field,
                              int32_t otherwise) {
  int64_t id = event_integer(feed->machine.recording, event, field, otherwise);
  return id >= 0 && id <= INT32_MAX ? (int32_t)id : NO_ID;
}

/* A name seldom changes, so the kernel's 16 bytes are compared before they are decoded. */
static inline void read_name(Feed *feed, const Event *event, const Field *field, Thread *thread) {
  size_t size = sizeof thread->raw_comm;
  if (field && field->layout == FIELD_CHARS && field->size == size &&
      (uint64_t)field->offset + size <= event->size) {
    const char *raw = (const char *)event->payload + field->offset;
    if (thread->comm && memcmp(thread->raw_comm, raw, size) == 0)
      return;
    machine_name(&feed->machine, thread, read_field(feed, event, field));
    memcpy(thread->raw_comm, raw, size);
    return;
  }
  machine_name(&feed->machine, thread, read_field(feed, event, field));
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

static ThreadState read_state(Feed *feed, const Event *event, const Field *field) {
  Value value = read_field(feed, event, field);
  if (value.kind != VALUE_INTEGER)
    return value.kind == VALUE_TEXT ? state_of_letters(value) : STATE_UNKNOWN;
  KnownState *known = &feed->states[hash_mix((uint64_t)value.integer) % COUNT_OF(feed->states)];
  if (known->field != field || known->bits != value.integer) {
    const SchemaOps *ops = event->schema->ops;
    Value name = ops && ops->symbol ? ops->symbol(event, field) : value_nil();
    ThreadState state =
        name.kind == VALUE_TEXT ? state_of_letters(name) : state_of_bits(value.integer);
    *known = (KnownState){field, value.integer, state};
  }
  return known->state;
}

/* NULL for the idle task. */
static inline Thread *thread_on(Feed *feed, const Cpu *cpu, int32_t tid, int64_t time) {
  if (cpu && cpu->current && cpu->current->tid == tid)
    return cpu->current;
  return tid > 0 ? machine_thread(&feed->machine, tid, time) : NULL;
}

/* The thread in the event's header; NULL if that is the idle task, or cannot be told. */
static Thread *header_thread(Feed *feed, const Event *event) {
  Machine *machine = &feed->machine;
  if (event->tid <= 0 || (feed->basis == BASIS_TRACEPOINTS && !feed->ids_compared))
    return NULL;
  Thread *thread = machine_find_local(machine, event->tid);
  if (thread && thread->state == STATE_EXITED)
    return NULL;
  if (!thread && !machine->namespaced)
    thread = machine_thread(machine, event->tid, event->time);
  if (thread)
    machine_identify(machine, thread, event->pid, event->tid);
  if (thread && (feed->basis != BASIS_TRACEPOINTS || !thread->comm))
    machine_name(machine, thread, value_string(event->comm));
  return thread;
}

/* An event other than a switch was caused by this thread, which is therefore running. */
static void sight(Feed *feed, Thread *thread, const Event *event) {
  Machine *machine = &feed->machine;
  bool waiting = thread->state != STATE_RUNNING && thread->state != STATE_UNKNOWN;
  if (waiting && thread->since >= machine->lost_at &&
      (machine->shows_entries || time_between(thread->since, event->time) < SWITCH_LASTS_AT_MOST))
    return;
  machine_sight(machine, thread, machine_cpu(machine, event->cpu), event->time);
}

static void on_switch(Feed *feed, const Event *event, Fields fields) {
  enum { PREV_PID, NEXT_PID, PREV_STATE, PREV_COMM, NEXT_COMM };
  Machine *machine = &feed->machine;
  int32_t prev_tid = read_id(feed, event, fields[PREV_PID], NO_ID);
  int32_t next_tid = read_id(feed, event, fields[NEXT_PID], NO_ID);
  if (prev_tid == NO_ID || next_tid == NO_ID)
    return;
  Cpu *cpu = machine_cpu(machine, event->cpu);
  Thread *prev = thread_on(feed, cpu, prev_tid, event->time);
  Departure departure = {0};
  if (prev) {
    feed->ids_compared = true;
    machine_identify(machine, prev, event->pid, event->tid);
    read_name(feed, event, fields[PREV_COMM], prev);
    departure.state = read_state(feed, event, fields[PREV_STATE]);
    departure.stack = machine->keeps_finished && !prev->tallies ? event_stack(event) : NULL;
  }
  Thread *next = next_tid == prev_tid ? NULL : thread_on(feed, NULL, next_tid, event->time);
  departure.successor = next ? next->number : THREAD_KERNEL;
  if (next && !next->followed)
    read_name(feed, event, fields[NEXT_COMM], next);
  machine_switch_out(machine, prev, cpu, event->time, departure);
  machine_switch_in(machine, next, cpu, event->time);
}

static uint32_t find_waker(Feed *feed, const Event *event, const Field *flags) {
  Machine *machine = &feed->machine;
  const Cpu *cpu = machine_cpu(machine, event->cpu);
  Thread *waker = cpu ? cpu->current : NULL;
  if (waker && waker->local_tid == event->tid) {
    waker->seen = event->time;
  } else {
    Thread *named = header_thread(feed, event);
    if (named)
      sight(feed, named, event);
    if (named || (event->tid >= 0 && !machine->namespaced))
      waker = named;
  }
  if (event_integer(machine->recording, event, flags, 0) & IN_INTERRUPT)
    return THREAD_KERNEL;
  return waker ? waker->number : event->tid == 0 ? THREAD_KERNEL : THREAD_NONE;
}

enum { WAKE_PID, WAKE_COMM, WAKE_TARGET_CPU, WAKE_FLAGS };

static void on_waking(Feed *feed, const Event *event, Fields fields) {
  Machine *machine = &feed->machine;
  if (feed->basis < BASIS_RECORDS && feed->sampler)
    return;
  uint32_t waker = find_waker(feed, event, fields[WAKE_FLAGS]);
  Thread *thread =
      thread_on(feed, NULL, read_id(feed, event, fields[WAKE_PID], NO_ID), event->time);
  if (!thread)
    return;
  if (!thread->followed)
    read_name(feed, event, fields[WAKE_COMM], thread);
  Cpu *target = machine_cpu(machine, read_id(feed, event, fields[WAKE_TARGET_CPU], NO_ID));
  machine_wake(machine, thread, target, event->time, waker);
}

/* sched_wakeup completes what sched_waking began, so only one of the two counts. */
static void on_wakeup(Feed *feed, const Event *event, Fields fields) {
  if (!feed->has_waking)
    on_waking(feed, event, fields);
}

/* A new thread has this tid, so the last one that had it is gone, whether or not that was seen. */
static void forget(Feed *feed, int32_t tid, int64_t time) {
  Machine *machine = &feed->machine;
  Thread *old = map_get_pointer(&machine->by_tid, (uint32_t)tid);
  if (!old || (!old->followed && old->state == STATE_UNKNOWN))
    return;
  machine_retire(machine, old, time);
  map_remove(&machine->by_tid, (uint32_t)tid);
}

static void on_wakeup_new(Feed *feed, const Event *event, Fields fields) {
  forget(feed, read_id(feed, event, fields[WAKE_PID], NO_ID), event->time);
  on_waking(feed, event, fields);
}

static void on_rename(Feed *feed, const Event *event, Fields fields) {
  enum { NEW_COMM, PID };
  int32_t tid = read_id(feed, event, fields[PID], NO_ID);
  Thread *thread = map_get_pointer(&feed->machine.by_tid, (uint32_t)tid);
  if (thread && thread->state != STATE_EXITED)
    machine_name(&feed->machine, thread, read_field(feed, event, fields[NEW_COMM]));
}

/* Records show every switch, so a thread that first appears leaving its CPU has been on it since
 * the trace began. */
static Thread *record_thread(Feed *feed, const Event *event, Cpu *cpu, bool out) {
  Machine *machine = &feed->machine;
  if (event->tid < 0)
    return out && cpu ? cpu->current : NULL;
  Thread *thread = machine_find_local(machine, event->tid);
  if (thread && thread->state == STATE_EXITED)
    forget(feed, event->tid, event->time);
  const Source *source = event->source;
  bool from_start = !thread && out && event->tid && !feed->cpu_wide &&
                    machine->lost_at == NO_TIME && source && source->start != NO_TIME &&
                    (!cpu || !cpu->used);
  int64_t start = from_start ? time_add(source->start, source->shift) : event->time;
  if (start < event->time && (thread = machine_thread(machine, event->tid, start)))
    machine_sight(machine, thread, cpu, start);
  return header_thread(feed, event);
}

static void on_switch_record(Feed *feed, const Event *event, Fields fields) {
  enum { OUT, PREEMPTED, OTHER_TID };
  Machine *machine = &feed->machine;
  machine->shows_entries = true;
  feed->cpu_wide = fields[OTHER_TID] != NULL;
  bool out = read_flag(feed, event, fields[OUT]);
  Cpu *cpu = machine_cpu(machine, event->cpu);
  if (feed->basis == BASIS_TRACEPOINTS) {
    /* sched_switch tells more, but in a per-task recording only records show a switch-in. */
    Thread *thread = out ? NULL : header_thread(feed, event);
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
    int32_t next_tid = read_id(feed, event, fields[OTHER_TID], NO_ID);
    const Thread *next = thread_on(feed, NULL, next_tid, event->time);
    departure.state = STATE_RUNNABLE;
    departure.successor = next ? next->number : next_tid == 0 ? THREAD_KERNEL : THREAD_NONE;
  }
  machine_switch_out(machine, thread, cpu, event->time, departure);
}

/* perf makes up COMM and FORK records for the threads that exist when it starts. They prove
 * nothing about who runs, unlike an exec or a fork by a running parent. */
static void on_comm(Feed *feed, const Event *event, Fields fields) {
  enum { COMM, EXEC, TID };
  Thread *thread =
      machine_find_local(&feed->machine, read_id(feed, event, fields[TID], event->tid));
  if (feed->basis >= BASIS_RECORDS && read_flag(feed, event, fields[EXEC]) &&
      (thread = header_thread(feed, event)))
    sight(feed, thread, event);
  if (thread && thread->state != STATE_EXITED)
    machine_name(&feed->machine, thread, read_field(feed, event, fields[COMM]));
}

static void on_fork(Feed *feed, const Event *event, Fields fields) {
  enum { TID, PARENT_TID, PID };
  Machine *machine = &feed->machine;
  int32_t tid = read_id(feed, event, fields[TID], NO_ID);
  if (machine->namespaced) {
    map_remove(&machine->by_local_tid, (uint32_t)tid);
    return;
  }
  forget(feed, tid, event->time);
  const Thread *parent =
      machine_find_local(machine, read_id(feed, event, fields[PARENT_TID], NO_ID));
  if (feed->basis != BASIS_RECORDS || !parent || parent->state != STATE_RUNNING)
    return;
  Thread *child = thread_on(feed, NULL, tid, event->time);
  if (!child)
    return;
  machine_identify(machine, child, read_id(feed, event, fields[PID], NO_ID), tid);
  machine_name(machine, child, value_string(parent->comm));
  machine_wake(machine, child, NULL, event->time, parent->number);
}

/* A recording of some threads stops following each at its EXIT; one of whole CPUs goes on. */
static void on_exit_record(Feed *feed, const Event *event, Fields fields) {
  Machine *machine = &feed->machine;
  Thread *thread = machine_find_local(machine, read_id(feed, event, fields[0], event->tid));
  if (!thread || thread->state == STATE_EXITED)
    return;
  if (feed->basis == BASIS_TRACEPOINTS ? machine_is_partial(machine) : !feed->cpu_wide)
    machine_exit(machine, thread, event->time);
  thread->exiting = true;
}

static void on_lost(Feed *feed, const Event *event, Fields fields) {
  (void)fields;
  if (feed->basis >= BASIS_RECORDS)
    machine_lose(&feed->machine, machine_cpu(&feed->machine, event->cpu), event->time);
}

static void on_counter_sample(Feed *feed, const Event *event, Fields fields) {
  (void)fields;
  Thread *thread = feed->basis >= BASIS_RECORDS ? header_thread(feed, event) : NULL;
  if (thread)
    sight(feed, thread, event);
}

static void take_cpu_sample(Feed *feed, const Event *event, int64_t weight) {
  Machine *machine = &feed->machine;
  machine->sampled = true;
  if (!feed->sampler)
    feed->sampler = event->schema->type;
  if (feed->basis >= BASIS_RECORDS)
    on_counter_sample(feed, event, NULL);
  else if (feed->sampler == event->schema->type)
    machine_sample(machine, header_thread(feed, event), machine_cpu(machine, event->cpu),
                   event->time, weight);
}

static void on_clock_sample(Feed *feed, const Event *event, Fields fields) {
  int64_t period = event_integer(feed->machine.recording, event, fields[0], 0);
  take_cpu_sample(feed, event, period >= SHORTEST_PERIOD ? period : 0);
}

/* A cycle lasts a nanosecond at most; samples that follow each other closely tell better. */
static void on_cycles_sample(Feed *feed, const Event *event, Fields fields) {
  int64_t weight = event_integer(feed->machine.recording, event, fields[0], 0);
  const Thread *thread = machine_find_local(&feed->machine, event->tid);
  if (weight > 0 && thread && thread->state == STATE_RUNNING) {
    int64_t gap = time_between(thread->seen, event->time);
    if (gap > 0 && gap < weight)
      weight = gap;
  }
  take_cpu_sample(feed, event, weight > 0 ? weight : 0);
}

#define SWITCH_FIELDS "prev_pid", "next_pid", "prev_state", "prev_comm", "next_comm"
#define WAKE_FIELDS "pid", "comm", "target_cpu", "common_flags"

static const FeedRule rules[] = {
    {"sched:sched_switch*", on_switch, BASIS_TRACEPOINTS, 2, {SWITCH_FIELDS}},
    {"sched:sched_waking*", on_waking, BASIS_NONE, 1, {WAKE_FIELDS}},
    {"sched:sched_wakeup_new*", on_wakeup_new, BASIS_NONE, 1, {WAKE_FIELDS}},
    {"sched:sched_wakeup*", on_wakeup, BASIS_NONE, 1, {WAKE_FIELDS}},
    {"task:task_rename", on_rename, BASIS_NONE, 2, {"newcomm", "pid"}},
    {"PERF_RECORD_SWITCH", on_switch_record, BASIS_RECORDS, 1, {"out", "preempted"}},
    {"PERF_RECORD_SWITCH_CPU_WIDE",
     on_switch_record,
     BASIS_RECORDS,
     1,
     {"out", "preempted", "next_prev_tid"}},
    {"PERF_RECORD_COMM", on_comm, BASIS_NONE, 1, {"comm", "exec", "tid"}},
    {"PERF_RECORD_FORK", on_fork, BASIS_NONE, 1, {"tid", "ptid", "pid"}},
    {"PERF_RECORD_EXIT", on_exit_record, BASIS_NONE, 0, {"tid"}},
    {"PERF_RECORD_LOST", on_lost, BASIS_NONE, 0, {NULL}},
    {"cpu?clock*", on_clock_sample, BASIS_SAMPLES, 0, {"period"}},
    {"task-clock*", on_clock_sample, BASIS_SAMPLES, 0, {"period"}},
    {"cycles*", on_cycles_sample, BASIS_SAMPLES, 0, {"period"}},
    {"cpu-cycles*", on_cycles_sample, BASIS_SAMPLES, 0, {"period"}},
    {"*/cycles*", on_cycles_sample, BASIS_SAMPLES, 0, {"period"}},
};

static const FeedRule any_counter = {"*", on_counter_sample, BASIS_NONE, 0, {NULL}};

const FeedRule *feed_rule(Feed *feed, const Schema *schema) {
  for (const FeedRule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
    if (!glob_matches(rule->pattern, schema->name))
      continue;
    feed->has_waking |= rule->apply == on_waking;
    return rule;
  }
  return schema->counter ? &any_counter : NULL;
}
