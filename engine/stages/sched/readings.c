/* Estimates from readings of /proc. Each says how long a thread ran and waited for a CPU in the
 * short stretch after the event's time, and in which state it was at the end of that. The amounts
 * are exact, but not their places. The kernel adds a wait only when it is over, so one may reach
 * far back. */
#include "stages/sched/rules.h"

typedef struct Reading {
  int64_t from, to;
  int64_t running, waiting;
  ThreadState state;
} Reading;

static int64_t earlier(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static int64_t later(int64_t a, int64_t b) {
  return a > b ? a : b;
}

/* The limit keeps sums of a few amounts from overflowing. */
static int64_t read_amount(Tracker *tracker, const Event *event, const Field *field) {
  Value value = tracker_read_field(tracker, event, field);
  return value.kind == VALUE_INTEGER ? earlier(later(value.integer, 0), INT64_MAX / 16) : 0;
}

static ThreadState state_of(Value letter) {
  switch (letter.kind == VALUE_TEXT && letter.size ? letter.text[0] : 0) {
  case 'R':
    return STATE_RUNNABLE;
  case 'S':
  case 'I':
    return STATE_SLEEPING;
  case 'D':
    return STATE_IO;
  case 'T':
  case 't':
    return STATE_STOPPED;
  case 'X':
  case 'Z':
    return STATE_EXITED;
  default:
    return STATE_UNKNOWN;
  }
}

/* The kernel function that a thread waits in, as a stack of one frame. */
static const Stack *stack_of(Recording *recording, Value wchan) {
  if (wchan.kind != VALUE_TEXT)
    return NULL;
  Frame frame = {.name = intern(&recording->strings, wchan.text, wchan.size)};
  const Stack *stack = frame.name ? stacks_intern(&recording->stacks, &frame, 1) : NULL;
  if (!stack)
    error_no_memory(&recording->error);
  return stack;
}

/* A thread that slept before and after is taken to have run in the middle. One that is runnable at
 * either end ran first; what is left over is then settled by the next reading. */
static int64_t end_of_turn(const Thread *thread, const Reading *reading) {
  int64_t busy = reading->running + reading->waiting, length = reading->to - reading->from;
  int64_t end = reading->from;
  if (thread->state != STATE_RUNNABLE && reading->state != STATE_RUNNABLE)
    end += (length + earlier(busy, length)) / 2;
  else if (thread->state != STATE_RUNNABLE)
    end += reading->running;
  return later(thread->since, earlier(later(end, thread->since + busy), reading->to));
}

/* Between readings that find it runnable, a thread that keeps waiting for a disk is taken to have
 * done so again. */
static ThreadState sleep_before(const Thread *thread, const Reading *reading) {
  if (thread->state != STATE_RUNNABLE)
    return thread->state;
  return reading->state == STATE_IO || thread->hint.state == STATE_IO ? STATE_IO : STATE_SLEEPING;
}

static void estimate(Machine *machine, Thread *thread, const Reading *reading) {
  if (thread->state == STATE_UNKNOWN && !thread->hint.until) {
    int64_t busy_since = reading->to - reading->running - reading->waiting;
    thread->since = earlier(thread->since, later(busy_since, machine->recording->start));
  }
  if (reading->running + reading->waiting == 0 && thread->state == reading->state)
    return;
  if (reading->running + reading->waiting == 0) {
    /* A thread that has not run cannot have changed its state, except by being woken. */
    if (thread->state != STATE_RUNNABLE)
      machine_estimate(machine, thread, thread->state, reading->from);
    return;
  }
  int64_t end = end_of_turn(thread, reading);
  int64_t start = later(thread->since, end - reading->running);
  machine_estimate(machine, thread, sleep_before(thread, reading), start - reading->waiting);
  machine_estimate(machine, thread, STATE_RUNNABLE, start);
  machine_estimate(machine, thread, STATE_RUNNING, end);
}

/* Switch records show when a thread runs, but not how it sleeps or when it is woken. */
static void note_hint(Thread *thread, const Reading *reading, const Stack *stack, int64_t turns) {
  ThreadHint *hint = &thread->hint;
  bool is_asleep = reading->state >= STATE_SLEEPING && reading->state <= STATE_STOPPED;
  if (is_asleep || hint->state != STATE_IO || hint->until < reading->from) {
    hint->state = is_asleep ? reading->state : STATE_SLEEPING;
    hint->stack = stack;
  }
  hint->length = reading->to - reading->from;
  hint->waiting = reading->waiting;
  hint->turns = turns;
  bool has_been_off = thread->state != STATE_RUNNING && thread->state != STATE_RUNNABLE;
  if (is_asleep && has_been_off && reading->running == 0) {
    thread->state = reading->state;
    thread->stack = stack;
  }
}

/* Tracepoints tell all but the state that a thread is in before its first event. */
static void assume_first_state(Tracker *tracker, const Event *event, Value letter, Value wchan) {
  Machine *machine = &tracker->machine;
  ThreadState state = state_of(letter);
  bool is_new = event->tid > 0 && !machine->namespaced && !machine_find_local(machine, event->tid);
  if (!is_new || (state != STATE_IO && state != STATE_STOPPED))
    return;
  Thread *thread = machine_thread(machine, event->tid, event->time);
  if (!thread)
    return;
  machine_identify(machine, thread, event->pid, event->tid);
  machine_name(machine, thread, value_string(event->comm));
  machine_assume(thread, state, stack_of(machine->recording, wchan));
  thread->followed = true;
  tracker->ids_compared = true; /* such a reading is written only outside a pid namespace */
}

void on_reading(Tracker *tracker, const Event *event, RuleFields fields) {
  enum { LENGTH, RUNNING, WAITING, STATE, TURNS, WCHAN };
  Machine *machine = &tracker->machine;
  if (event->time < 0 || event->time > INT64_MAX / 2)
    return;
  if (tracker->evidence == EVIDENCE_TRACEPOINTS) {
    assume_first_state(tracker, event, tracker_read_field(tracker, event, fields[STATE]),
                       tracker_read_field(tracker, event, fields[WCHAN]));
    return;
  }
  Reading reading = {.from = event->time,
                     .to = event->time + read_amount(tracker, event, fields[LENGTH]),
                     .running = read_amount(tracker, event, fields[RUNNING]),
                     .waiting = read_amount(tracker, event, fields[WAITING]),
                     .state = state_of(tracker_read_field(tracker, event, fields[STATE]))};
  bool is_alone = tracker->evidence == EVIDENCE_READINGS;
  if (is_alone && reading.state != STATE_EXITED) {
    const Thread *old = machine_find_local(machine, event->tid);
    if (old && old->state == STATE_EXITED)
      map_remove(&machine->by_tid, (uint32_t)event->tid);
  }
  Thread *thread = tracker_header_thread(tracker, event);
  if (!thread)
    return;
  machine->has_readings = true;
  const Stack *stack =
      stack_of(machine->recording, tracker_read_field(tracker, event, fields[WCHAN]));
  if (!is_alone) {
    note_hint(thread, &reading, stack, read_amount(tracker, event, fields[TURNS]));
  } else {
    estimate(machine, thread, &reading);
    if (reading.state == STATE_EXITED && thread->state != STATE_RUNNABLE)
      machine_estimate(machine, thread, thread->state, reading.from);
    machine_assume(thread, reading.state, stack);
    if (reading.state != STATE_RUNNABLE)
      thread->hint.state = reading.state;
  }
  thread->hint.until = reading.to;
}

void readings_describe_sleep(const Thread *thread, int64_t time, Departure *departure) {
  if (time <= thread->hint.until && thread->hint.state != STATE_UNKNOWN) {
    departure->state = thread->hint.state;
    departure->stack = thread->hint.stack;
  }
}

/* A wait that is longer than the reading must be the first in it; shorter ones share alike. */
void readings_date_wakeup(Thread *thread, int64_t time) {
  ThreadHint *hint = &thread->hint;
  if (time > hint->until || hint->turns <= 0 || thread->state == STATE_RUNNING)
    return;
  int64_t wait = time_between(thread->since, time);
  if (thread->state != STATE_RUNNABLE) {
    wait =
        earlier(wait, hint->waiting > hint->length ? hint->waiting : hint->waiting / hint->turns);
    thread->woken = time - wait;
  }
  hint->waiting = later(hint->waiting - wait, 0);
  hint->turns--;
}
