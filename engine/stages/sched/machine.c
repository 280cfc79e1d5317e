#include "stages/sched/machine.h"

/* How a wait is known to have ended. */
typedef enum WaitEnd {
  WAIT_SWITCHED_IN,
  WAIT_OVER_BY_NOW, /* the thread turns out to be running */
  WAIT_OPEN,
} WaitEnd;

/* From a thread's decision to sleep until its switch-out, in ns, unless something interrupts it. */
enum { LEAVING_TAKES_AT_MOST = 100 * 1000 };

static int64_t earlier(int64_t a, int64_t b) {
  return a < b ? a : b;
}

PER_SWITCH Interval interval_of(const Thread *thread, ThreadState state, int64_t start,
                                int64_t end) {
  bool on_cpu = thread->cpu && state != STATE_UNKNOWN;
  return (Interval){.start = start,
                    .end = end,
                    .thread = thread->number,
                    .cpu = (int16_t)(on_cpu ? thread->cpu->id : NO_ID),
                    .state = (uint8_t)state};
}

PER_SWITCH void remember(Machine *machine, Track *track, Interval interval) {
  if (machine->keeps_history && interval.end > interval.start &&
      !history_add(&machine->history, track, interval))
    error_no_memory(&machine->recording->error);
}

PER_SWITCH void tally(Thread *thread, Interval interval) {
  tally_add(&thread->tallies[interval_kind(interval)], time_between(interval.start, interval.end));
  thread->since = interval.end;
}

PER_SWITCH void finish(Machine *machine, Thread *thread, Interval interval) {
  if (machine_only_tallies(machine, thread)) {
    tally(thread, interval);
    return;
  }
  if (machine->keeps_finished && !array_push(&machine->finished, interval))
    error_no_memory(&machine->recording->error);
  thread->since = interval.end;
  remember(machine, &thread->track, interval);
  if (interval.state == STATE_RUNNING && thread->cpu)
    remember(machine, &thread->cpu->track, interval);
}

PER_SWITCH bool lost_since(const Machine *machine, const Cpu *cpu, int64_t time) {
  return time < machine->all_lost_at || time < (cpu ? cpu->lost_at : machine->lost_at);
}

PER_SWITCH bool is_running(const Machine *machine, const Thread *thread) {
  return thread->state == STATE_RUNNING && !lost_since(machine, thread->cpu, thread->since);
}

PER_SWITCH Interval turn_until(const Thread *thread, int64_t end) {
  Interval turn = interval_of(thread, STATE_RUNNING, thread->since, end);
  turn.open = thread->start_unseen;
  turn.estimated = thread->estimated;
  turn.stack = thread->stack;
  return turn;
}

/* In a per-task recording, a CPU sample follows soon after a switch-in that is not shown. */
static bool can_estimate(const Machine *machine, const Thread *thread) {
  return machine->sampled && thread->switch_kind != SWITCH_UNSEEN && machine_is_partial(machine);
}

/* Where the sleep ends and the wait for a CPU begins. */
PER_SWITCH int64_t sleep_end(const Thread *thread, int64_t time) {
  return thread->woken == NO_TIME ? time : earlier(thread->woken, time);
}

/* An early wakeup was for nothing if a later one ended the sleep. That one is seen, unless the
 * trace follows some threads only; there, a long wait is more likely a sleep. */
PER_SWITCH bool was_woken_in_vain(const Machine *machine, const Thread *thread, int64_t time,
                                  WaitEnd how) {
  enum { LONG_WAIT = 10 * 1000 * 1000 };
  bool sees_all = how == WAIT_SWITCHED_IN && !machine_is_partial(machine);
  return thread->woken_early && !sees_all && time_between(thread->since, time) > LONG_WAIT;
}

/* The sleep, or the runnable part, of a wait. A gap on any CPU can hide a wakeup or a whole turn.
 */
PER_SWITCH Interval wait_part(const Machine *machine, const Thread *thread, ThreadState state,
                              int64_t start, int64_t end, WaitEnd how) {
  bool may_have_run = !thread->followed || (how == WAIT_OPEN && !machine->shows_entries);
  bool guessed = how == WAIT_OVER_BY_NOW || (may_have_run && machine_is_partial(machine));
  bool ends_at_wakeup = state != STATE_RUNNABLE && end == thread->woken;
  bool known = state != STATE_UNKNOWN && start >= machine->lost_at &&
               (!guessed || ends_at_wakeup || can_estimate(machine, thread));
  Interval part = interval_of(thread, known ? state : STATE_UNKNOWN, start, end);
  part.switch_kind = (uint8_t)(known ? thread->switch_kind : SWITCH_UNSEEN);
  part.other = known ? thread->other : THREAD_NONE;
  part.stack = known ? thread->stack : NULL;
  part.call = known ? thread->call : 0;
  part.open = how == WAIT_OPEN;
  bool may_have_slept =
      thread->woken_early && (how != WAIT_SWITCHED_IN || machine_is_partial(machine));
  bool is_from_readings = machine->has_readings && thread->switch_kind != SWITCH_PREEMPTED;
  part.estimated = known && (guessed || may_have_slept || is_from_readings);
  return part;
}

static size_t open_wait(const Machine *machine, const Thread *thread, int64_t time,
                        Interval parts[2]) {
  bool in_vain = was_woken_in_vain(machine, thread, time, WAIT_OPEN);
  int64_t woken = in_vain ? time : sleep_end(thread, time);
  size_t count = 0;
  if (woken > thread->since)
    parts[count++] = wait_part(machine, thread, thread->state, thread->since, woken, WAIT_OPEN);
  if (in_vain)
    parts[0].other = THREAD_NONE;
  if (woken < time)
    parts[count++] = wait_part(machine, thread, STATE_RUNNABLE, woken, time, WAIT_OPEN);
  return count;
}

/* The two calls differ in what the compiler can leave out: a tally needs little of an interval. */
PER_SWITCH void finish_part(Machine *machine, Thread *thread, ThreadState state, int64_t start,
                            int64_t end, WaitEnd how) {
  if (machine_only_tallies(machine, thread))
    tally(thread, wait_part(machine, thread, state, start, end, how));
  else
    finish(machine, thread, wait_part(machine, thread, state, start, end, how));
}

PER_SWITCH void finish_wait(Machine *machine, Thread *thread, int64_t time, WaitEnd how) {
  if (was_woken_in_vain(machine, thread, time, how)) {
    thread->woken = NO_TIME;
    thread->other = THREAD_NONE;
    thread->woken_early = false;
  }
  int64_t woken = sleep_end(thread, time);
  if (woken > thread->since)
    finish_part(machine, thread, thread->state, thread->since, woken, how);
  if (thread->woken != NO_TIME)
    finish_part(machine, thread, STATE_RUNNABLE, woken, time, how);
}

PER_SWITCH void start_wait(Thread *thread, ThreadState state) {
  if (thread->cpu && thread->cpu->current == thread)
    thread->cpu->current = NULL;
  thread->state = state;
  thread->woken = state == STATE_RUNNABLE ? thread->since : NO_TIME;
  thread->woken_early = false;
  thread->other = THREAD_NONE;
  thread->switch_kind = SWITCH_UNSEEN;
  thread->stack = NULL;
}

/* The thread has left its CPU unseen, at some time after `end`. */
static void abandon_turn(Machine *machine, Thread *thread, int64_t end) {
  if (end > thread->since && is_running(machine, thread)) {
    Interval turn = turn_until(thread, end);
    turn.open |= !turn.estimated;
    finish(machine, thread, turn);
  }
  start_wait(thread, STATE_UNKNOWN);
}

/* Whatever the CPU was thought to do, it does not. */
PER_SWITCH void vacate(Machine *machine, Cpu *cpu) {
  if (!cpu || (!cpu->current && cpu->idle_since == NO_TIME))
    return;
  int64_t since = cpu->current ? cpu->current->since : cpu->idle_since;
  machine->broken_chains += !lost_since(machine, cpu, since);
  if (cpu->current)
    abandon_turn(machine, cpu->current, cpu->current->seen);
  cpu->idle_since = NO_TIME;
}

PER_SWITCH void start_turn(Machine *machine, Thread *thread, Cpu *cpu, int64_t time, WaitEnd how) {
  vacate(machine, cpu);
  if (thread->state == STATE_RUNNING)
    abandon_turn(machine, thread, thread->seen);
  bool inferred = how == WAIT_OVER_BY_NOW;
  /* A sleeper waited for the CPU that it gets; a preempted thread, for the one that it lost. */
  if (cpu && thread->switch_kind != SWITCH_PREEMPTED)
    thread->cpu = cpu;
  finish_wait(machine, thread, time, how);
  thread->estimated = inferred && can_estimate(machine, thread);
  thread->start_unseen = inferred && !thread->estimated;
  thread->state = STATE_RUNNING;
  thread->since = thread->seen = time;
  if (inferred)
    thread->call = 0;
  thread->woken = NO_TIME;
  thread->woken_early = false;
  thread->stack = NULL;
  thread->cpu = cpu;
  if (cpu) {
    cpu->current = thread;
    cpu->used = true;
  }
}

void machine_switch_in(Machine *machine, Thread *thread, Cpu *cpu, int64_t time) {
  if (thread) {
    start_turn(machine, thread, cpu, time, WAIT_SWITCHED_IN);
  } else if (cpu) {
    vacate(machine, cpu);
    cpu->idle_since = time;
  }
}

void machine_sight(Machine *machine, Thread *thread, Cpu *cpu, int64_t time) {
  if (!is_running(machine, thread) || (cpu && thread->cpu && cpu != thread->cpu))
    start_turn(machine, thread, cpu, time, WAIT_OVER_BY_NOW);
  thread->seen = time;
  thread->followed = true;
}

static void leave_idle(Machine *machine, Cpu *cpu, int64_t time) {
  Interval idle;
  if (!cpu)
    return;
  if (!cpu->current && machine_open_turn(machine, cpu, time, &idle)) {
    remember(machine, &cpu->track, idle);
    cpu->idle_since = NO_TIME;
  }
  vacate(machine, cpu);
}

void machine_switch_out(Machine *machine, Thread *thread, Cpu *cpu, int64_t time,
                        Departure departure) {
  machine->switches++;
  if (!thread) {
    leave_idle(machine, cpu, time);
    return;
  }
  /* Without a CPU, only the thread itself can show that its switch-in was missed. */
  machine->broken_chains += !cpu && thread->switch_kind && thread->state != STATE_RUNNING;
  if (thread->cpu != cpu || !thread->followed || !is_running(machine, thread))
    machine_sight(machine, thread, cpu, time);
  bool preempted = departure.state == STATE_RUNNABLE;
  Interval turn = turn_until(thread, time);
  turn.switch_kind = preempted ? SWITCH_PREEMPTED : SWITCH_VOLUNTARY;
  turn.other = preempted ? departure.successor : THREAD_NONE;
  finish(machine, thread, turn);
  int64_t woken = thread->woken;
  uint32_t waker = thread->other;
  start_wait(thread, departure.state);
  thread->switch_kind = turn.switch_kind;
  thread->other = turn.other;
  thread->stack = departure.stack;
  if (!preempted && woken != NO_TIME &&
      (!machine_is_partial(machine) || time_between(woken, time) < LEAVING_TAKES_AT_MOST)) {
    thread->woken = time;
    thread->woken_early = woken < time;
    thread->other = waker;
  }
}

/* A wakeup changes nothing for a thread that is runnable. One that is still on its CPU may be on
 * its way out, and then gets no second wakeup: machine_switch_out takes this one up. */
void machine_wake(Machine *machine, Thread *thread, Cpu *target, int64_t time, uint32_t waker) {
  bool running = is_running(machine, thread);
  if (!running && thread->state == STATE_RUNNING)
    abandon_turn(machine, thread, thread->seen);
  bool awake = thread->woken != NO_TIME && thread->woken >= machine->lost_at;
  if (!running && awake && !thread->woken_early)
    return;
  thread->woken_early = false;
  thread->woken = time;
  thread->other = waker;
  if (thread->state == STATE_RUNNABLE)
    thread->switch_kind = SWITCH_UNSEEN;
  if (target && !running)
    thread->cpu = target;
}

/* Samples that are more than two periods apart belong to different turns. */
static int64_t sampled_until(const Thread *thread, int64_t time) {
  int64_t weight = thread->sample_weight;
  if (!weight || time_between(thread->seen, time) / 2 <= weight)
    return time;
  return time_add(thread->seen, weight);
}

void machine_sample(Machine *machine, Thread *thread, Cpu *cpu, int64_t time, int64_t weight) {
  if (cpu && cpu->current && cpu->current != thread)
    abandon_turn(machine, cpu->current, sampled_until(cpu->current, time));
  if (!thread)
    return;
  if (thread->state == STATE_RUNNING && (thread->cpu != cpu || sampled_until(thread, time) < time))
    abandon_turn(machine, thread, sampled_until(thread, time));
  machine_sight(machine, thread, cpu, time);
  thread->estimated = true;
  thread->start_unseen = false;
  thread->sample_weight = weight;
}

void machine_estimate(Machine *machine, Thread *thread, ThreadState state, int64_t end) {
  Interval interval = interval_of(thread, state, thread->since, end);
  interval.estimated = state != STATE_UNKNOWN;
  if (state != thread->state)
    thread->stack = NULL;
  if (end > thread->since)
    finish(machine, thread, interval);
}

void machine_assume(Thread *thread, ThreadState state, const Stack *stack) {
  start_wait(thread, state);
  thread->stack = stack;
}

size_t machine_open_intervals(const Machine *machine, const Thread *thread, int64_t time,
                              Interval intervals[2]) {
  if (thread->state == STATE_EXITED || time <= thread->since)
    return 0;
  if (thread->state != STATE_RUNNING)
    return thread->exiting ? 0 : open_wait(machine, thread, time, intervals);

  int64_t known = time;
  if (!is_running(machine, thread))
    known = thread->since;
  else if (!machine->switches && thread->estimated)
    known = thread->sample_weight ? time_add(thread->seen, thread->sample_weight) : thread->seen;
  else if (!thread->followed && machine_is_partial(machine))
    known = thread->seen;
  known = earlier(known, time);
  size_t count = 0;
  if (known > thread->since) {
    intervals[count] = turn_until(thread, known);
    intervals[count++].open |= !thread->estimated;
  }
  if (known < time) {
    intervals[count] = interval_of(thread, STATE_UNKNOWN, known, time);
    intervals[count++].open = true;
  }
  return count;
}

bool machine_open_turn(const Machine *machine, const Cpu *cpu, int64_t time, Interval *turn) {
  Interval parts[2];
  if (cpu->current) {
    if (!machine_open_intervals(machine, cpu->current, time, parts))
      return false;
    *turn = parts[0];
    return turn->state == STATE_RUNNING;
  }
  *turn = (Interval){.start = cpu->idle_since,
                     .end = time,
                     .thread = THREAD_KERNEL,
                     .cpu = cpu->id,
                     .state = STATE_IDLE};
  return cpu->idle_since != NO_TIME && !lost_since(machine, cpu, cpu->idle_since) &&
         !machine_is_partial(machine);
}

void machine_exit(Machine *machine, Thread *thread, int64_t time) {
  if (is_running(machine, thread)) {
    bool sampled = !machine->switches && thread->estimated;
    Interval turn = turn_until(thread, sampled ? sampled_until(thread, time) : time);
    finish(machine, thread, turn);
  }
  if (thread->state == STATE_RUNNING)
    start_wait(thread, STATE_UNKNOWN);
  finish_wait(machine, thread, time, WAIT_OVER_BY_NOW);
  thread->state = STATE_EXITED;
}

void machine_retire(Machine *machine, Thread *thread, int64_t time) {
  Interval parts[2];
  size_t count = machine_open_intervals(machine, thread, time, parts);
  for (size_t i = 0; i < count; i++)
    finish(machine, thread, parts[i]);
  start_wait(thread, STATE_EXITED);
}

void machine_lose(Machine *machine, Cpu *cpu, int64_t time) {
  machine->lost_at = time;
  *(cpu ? &cpu->lost_at : &machine->all_lost_at) = time;
}
