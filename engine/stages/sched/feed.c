#include "stages/sched/rules.h"

/* For this many ns after its tracepoint, a switch's samples may still name the old thread. */
enum { SWITCH_LASTS_AT_MOST = 200 * 1000 };

Thread *feed_header_thread(Feed *feed, const Event *event) {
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

void feed_sight(Feed *feed, Thread *thread, const Event *event) {
  Machine *machine = &feed->machine;
  bool waiting = thread->state != STATE_RUNNING && thread->state != STATE_UNKNOWN;
  if (waiting && thread->since >= machine->lost_at &&
      (machine->shows_entries || time_between(thread->since, event->time) < SWITCH_LASTS_AT_MOST))
    return;
  machine_sight(machine, thread, machine_cpu(machine, event->cpu), event->time);
}

void feed_forget(Feed *feed, int32_t tid, int64_t time) {
  Machine *machine = &feed->machine;
  Thread *old = map_get_pointer(&machine->by_tid, (uint32_t)tid);
  if (!old || (!old->followed && old->state == STATE_UNKNOWN))
    return;
  machine_retire(machine, old, time);
  map_remove(&machine->by_tid, (uint32_t)tid);
}

#define SWITCH_FIELDS "prev_pid", "next_pid", "prev_state", "prev_comm", "next_comm"
#define WAKE_FIELDS "pid", "comm", "target_cpu", "common_flags"

static const FeedRule rules[] = {
    {"sched:sched_switch*", feed_switch, BASIS_TRACEPOINTS, 2, {SWITCH_FIELDS}},
    {"sched:sched_waking*", feed_waking, BASIS_NONE, 1, {WAKE_FIELDS}},
    {"sched:sched_wakeup_new*", feed_wakeup_new, BASIS_NONE, 1, {WAKE_FIELDS}},
    {"sched:sched_wakeup*", feed_wakeup, BASIS_NONE, 1, {WAKE_FIELDS}},
    {"task:task_rename", feed_rename, BASIS_NONE, 2, {"newcomm", "pid"}},
    {"PERF_RECORD_SWITCH", feed_switch_record, BASIS_RECORDS, 1, {"out", "preempted"}},
    {"PERF_RECORD_SWITCH_CPU_WIDE",
     feed_switch_record,
     BASIS_RECORDS,
     1,
     {"out", "preempted", "next_prev_tid"}},
    {"PERF_RECORD_COMM", feed_comm, BASIS_NONE, 1, {"comm", "exec", "tid"}},
    {"PERF_RECORD_FORK", feed_fork, BASIS_NONE, 1, {"tid", "ptid", "pid"}},
    {"PERF_RECORD_EXIT", feed_exit_record, BASIS_NONE, 0, {"tid"}},
    {"PERF_RECORD_LOST", feed_lost, BASIS_NONE, 0, {NULL}},
    {"cpu?clock*", feed_clock_sample, BASIS_SAMPLES, 0, {"period"}},
    {"task-clock*", feed_clock_sample, BASIS_SAMPLES, 0, {"period"}},
    {"cycles*", feed_cycles_sample, BASIS_SAMPLES, 0, {"period"}},
    {"cpu-cycles*", feed_cycles_sample, BASIS_SAMPLES, 0, {"period"}},
    {"*/cycles*", feed_cycles_sample, BASIS_SAMPLES, 0, {"period"}},
};

static const FeedRule any_counter = {"*", feed_counter_sample, BASIS_NONE, 0, {NULL}};

const FeedRule *feed_rule(Feed *feed, const Schema *schema) {
  for (const FeedRule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
    if (!glob_matches(rule->pattern, schema->name))
      continue;
    feed->has_waking |= rule->apply == feed_waking;
    return rule;
  }
  return schema->counter ? &any_counter : NULL;
}
