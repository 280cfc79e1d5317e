/* The system call that a thread waits in, as far as the trace has events for it. */
#include "stages/sched/rules.h"

#include <stdio.h>
#include <string.h>

/* Returns its place in Machine.calls, or 0 if there is no room. */
static uint16_t add_call(Tracker *tracker, const EventType *type, const char *name) {
  Machine *machine = &tracker->machine;
  size_t place = 0;
  bool stored = machine->calls.count || array_push(&machine->calls, NULL);
  if (stored && name && machine->calls.count <= UINT16_MAX) {
    place = machine->calls.count;
    stored = array_push(&machine->calls, name);
  }
  if (stored && map_put(&tracker->calls, (uintptr_t)type, place + 1))
    return (uint16_t)place;
  error_no_memory(&machine->recording->error);
  return 0;
}

/* Without the event that leaves a call, nothing would tell for how long a thread is in it. */
static const char *name_if_left(const Tracker *tracker, const EventType *entry) {
  const char *name = entry->name + strlen("syscalls:sys_enter_");
  char leaving[96];
  snprintf(leaving, sizeof leaving, "syscalls:sys_exit_%s", name);
  return dispatch_find_type(&tracker->machine.recording->dispatch, leaving) ? name : NULL;
}

void on_enter_call(Tracker *tracker, const Event *event, RuleFields fields) {
  (void)fields;
  Thread *thread = tracker_current(tracker, event);
  if (!thread)
    return;
  const EventType *type = event->schema->type;
  uint64_t known = map_get(&tracker->calls, (uintptr_t)type);
  thread->call =
      known ? (uint16_t)(known - 1) : add_call(tracker, type, name_if_left(tracker, type));
}

void on_exit_call(Tracker *tracker, const Event *event, RuleFields fields) {
  (void)fields;
  Thread *thread = tracker_current(tracker, event);
  if (thread)
    thread->call = 0;
}

/* A thread that gets data from a socket as soon as it wakes has slept for that data. */
void on_socket_read(Tracker *tracker, const Event *event, RuleFields fields) {
  enum { AT_ONCE = 50 * 1000, NOTABLE_SLEEP = 1000 * 1000 };
  Thread *thread = tracker_current(tracker, event);
  if (!thread || time_between(thread->since, event->time) > AT_ONCE || !thread->track.count)
    return;
  Interval *sleep = &thread->track.items[thread->track.count - 1];
  if (sleep->state == STATE_RUNNABLE && sleep->switch_kind == SWITCH_VOLUNTARY &&
      sleep > thread->track.items)
    sleep--;
  if (sleep->state != STATE_SLEEPING || sleep->call ||
      time_between(sleep->start, sleep->end) < NOTABLE_SLEEP ||
      event_integer(tracker->machine.recording, event, fields[0], 0) <= 0)
    return;
  const EventType *type = event->schema->type;
  uint64_t known = map_get(&tracker->calls, (uintptr_t)type);
  sleep->call = known ? (uint16_t)(known - 1) : add_call(tracker, type, "recv");
}
