#include "stages/sched/rules.h"

/* For this many ns after its tracepoint, a switch's samples may still name the old thread. */
enum { SWITCH_LASTS_AT_MOST = 200 * 1000 };

Thread *tracker_header_thread(Tracker *tracker, const Event *event) {
  Machine *machine = &tracker->machine;
  if (event->tid <= 0 || (tracker->evidence == EVIDENCE_TRACEPOINTS && !tracker->ids_compared))
    return NULL;
  Thread *thread = machine_find_local(machine, event->tid);
  if (thread && thread->state == STATE_EXITED)
    return NULL;
  if (!thread && !machine->namespaced)
    thread = machine_thread(machine, event->tid, event->time);
  if (thread)
    machine_identify(machine, thread, event->pid, event->tid);
  if (thread && (tracker->evidence != EVIDENCE_TRACEPOINTS || !thread->comm))
    machine_name(machine, thread, value_string(event->comm));
  return thread;
}

void tracker_sight(Tracker *tracker, Thread *thread, const Event *event) {
  Machine *machine = &tracker->machine;
  bool waiting = thread->state != STATE_RUNNING && thread->state != STATE_UNKNOWN;
  if (waiting && thread->since >= machine->lost_at &&
      (machine->shows_entries || time_between(thread->since, event->time) < SWITCH_LASTS_AT_MOST))
    return;
  machine_sight(machine, thread, machine_cpu(machine, event->cpu), event->time);
}

void tracker_forget(Tracker *tracker, int32_t tid, int64_t time) {
  Machine *machine = &tracker->machine;
  Thread *old = map_get_pointer(&machine->by_tid, (uint32_t)tid);
  if (!old || (!old->followed && old->state == STATE_UNKNOWN))
    return;
  machine_retire(machine, old, time);
  map_remove(&machine->by_tid, (uint32_t)tid);
}

#define SWITCH_FIELDS "prev_pid", "next_pid", "prev_state", "prev_comm", "next_comm"
#define READING_FIELDS "length", "running", "waiting", "state", "turns", "wchan"
#define WAKE_FIELDS "pid", "comm", "target_cpu", "common_flags"

static const TrackerRule rules[] = {
    {"sched:sched_switch*", on_switch, EVIDENCE_TRACEPOINTS, 2, {SWITCH_FIELDS}},
    {"sched:sched_waking*", on_waking, EVIDENCE_NONE, 1, {WAKE_FIELDS}},
    {"sched:sched_wakeup_new*", on_wakeup_new, EVIDENCE_NONE, 1, {WAKE_FIELDS}},
    {"sched:sched_wakeup*", on_wakeup, EVIDENCE_NONE, 1, {WAKE_FIELDS}},
    {"net:netif_rx", on_local_packet, EVIDENCE_NONE, 1, {"common_flags"}},
    {"cgroup:cgroup_notify_frozen", on_frozen, EVIDENCE_NONE, 1, {"val"}},
    {"task:task_rename", on_rename, EVIDENCE_NONE, 2, {"newcomm", "pid"}},
    {"PERF_RECORD_SWITCH", on_switch_record, EVIDENCE_RECORDS, 1, {"out", "preempted"}},
    {"PERF_RECORD_SWITCH_CPU_WIDE",
     on_switch_record,
     EVIDENCE_RECORDS,
     1,
     {"out", "preempted", "next_prev_tid"}},
    {"proc.reading", on_reading, EVIDENCE_READINGS, 4, {READING_FIELDS}},
    {"PERF_RECORD_COMM", on_comm, EVIDENCE_NONE, 1, {"comm", "exec", "tid"}},
    {"PERF_RECORD_FORK", on_fork, EVIDENCE_NONE, 1, {"tid", "ptid", "pid"}},
    {"PERF_RECORD_EXIT", on_exit_record, EVIDENCE_NONE, 0, {"tid"}},
    {"PERF_RECORD_LOST", on_lost, EVIDENCE_NONE, 0, {NULL}},
    {"cpu?clock*", on_clock_sample, EVIDENCE_SAMPLES, 0, {"period"}},
    {"task-clock*", on_clock_sample, EVIDENCE_SAMPLES, 0, {"period"}},
    {"cycles*", on_cycles_sample, EVIDENCE_SAMPLES, 0, {"period"}},
    {"cpu-cycles*", on_cycles_sample, EVIDENCE_SAMPLES, 0, {"period"}},
    {"*/cycles*", on_cycles_sample, EVIDENCE_SAMPLES, 0, {"period"}},
};

/* What these find is kept only in the history. */
static const TrackerRule history_rules[] = {
    {"syscalls:sys_enter_*", on_enter_call, EVIDENCE_NONE, 0, {NULL}},
    {"syscalls:sys_exit_*", on_exit_call, EVIDENCE_NONE, 0, {NULL}},
    {"sock:sock_recv_length", on_socket_read, EVIDENCE_NONE, 1, {"ret"}},
};

static const TrackerRule any_counter = {"*", on_counter_sample, EVIDENCE_NONE, 0, {NULL}};

const TrackerRule *tracker_rule(Tracker *tracker, const Schema *schema) {
  for (const TrackerRule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
    if (!glob_matches(rule->pattern, schema->name))
      continue;
    tracker->has_waking |= rule->apply == on_waking;
    return rule;
  }
  for (size_t i = 0; tracker->machine.keeps_history && i < COUNT_OF(history_rules); i++)
    if (glob_matches(history_rules[i].pattern, schema->name))
      return &history_rules[i];
  return schema->counter ? &any_counter : NULL;
}
