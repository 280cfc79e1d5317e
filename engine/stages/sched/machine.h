/* The state of every thread and CPU, moved on by what the scheduler is seen to do.
 *
 * A thread alternates between turns on a CPU and waits. A wait is a sleep and then, from its
 * wakeup, a runnable part. Both become intervals only when the wait ends, since only then is it
 * known whether the trace saw all of it. A thread's intervals tile its life, and the turns on one
 * CPU never overlap: where the events contradict that, the time is unknown. */
#pragma once

#include "core/recording.h"
#include "instruments/tally.h"
#include "stages/sched/history.h"

/* For the path of every switch, on which calls and copies of intervals cost more than the work. */
#define PER_SWITCH static inline __attribute__((always_inline))

typedef struct Cpu Cpu;

/* What the latest reading of /proc says about the time up to `until`. */
typedef struct ThreadHint {
  int64_t until;
  int64_t length;
  int64_t waiting; /* for a CPU, before the turns that are still to come */
  int64_t turns;
  ThreadState state; /* of its sleeps */
  const Stack *stack;
} ThreadHint;

/* One life of a tid. What every switch touches comes first. */
typedef struct Thread {
  int32_t tid;
  int32_t local_tid; /* as event headers have it, which differs in a pid namespace */
  int32_t local_pid;
  uint32_t number; /* its index in Machine.threads */
  int64_t since;
  int64_t seen;   /* the last proof that it was running */
  int64_t woken;  /* or NO_TIME */
  Cpu *cpu;       /* that it runs on, or waits for; may be NULL */
  uint32_t other; /* as in Interval */
  ThreadState state;
  SwitchKind switch_kind; /* of its last switch-out */
  bool start_unseen;      /* of its turn */
  bool estimated;
  bool followed; /* the trace has events of its own, and does not merely name it */
  bool exiting;
  bool freezing;      /* it is the last of its cgroup to be frozen */
  uint16_t call;      /* as in Interval */
  bool woken_early;   /* its wakeup came before its switch-out, and may have been for nothing */
  Tally *tallies;     /* if set, its intervals are summed here, by kind */
  const Stack *stack; /* as in Interval */
  const char *comm;   /* from recording->strings, or NULL */
  char raw_comm[16];  /* the bytes that `comm` was last read from, if any */
  Track track;

  int32_t pid;
  uint32_t delivered;
  uint32_t samples; /* in its turn */
  uint32_t creator; /* the thread that started it, if that was seen */
  int64_t born;
  int64_t died;
  uint32_t last_exited;   /* of the threads that it started */
  uint32_t exited_before; /* the previous one of those that its creator started */
  int64_t sent_at;        /* when it last handed a packet to a local device; 0 if never */
  int64_t sample_weight;  /* the time that its last sample stands for; 0: unknown */
  ThreadHint hint;
} Thread;

struct Cpu {
  int16_t id;
  bool used; /* some thread has been seen on it */
  Thread *current;
  int64_t idle_since; /* or NO_TIME */
  int64_t lost_at;
  Track track;
};

typedef struct Machine {
  Recording *recording;
  ARRAY(Thread *) threads;
  Map by_tid;
  Thread *recent[1024]; /* by the low bits of the tid, which seldom collide */
  Map by_local_tid;     /* used only in a namespace */
  ARRAY(Cpu *) cpus;

  bool namespaced;
  bool sampled;       /* there are CPU samples, so a thread cannot run unseen for long */
  bool shows_entries; /* there are switch records, so no switch-in is missed */
  bool has_readings;  /* of /proc, so the kinds of waits are estimates */
  uint64_t switches;
  uint64_t broken_chains; /* switches that do not follow from the one before on their CPU */
  int64_t lost_at;        /* the end of the last gap on any CPU */
  int64_t all_lost_at;    /* the same for gaps whose CPU is not known */
  Source *source;         /* of the scheduler's events */

  bool keeps_history;
  bool keeps_finished;
  bool only_tallies; /* nothing else is wanted of a thread that has them */
  History history;
  ARRAY(const char *) calls; /* the names of system calls; the first is NULL */
  ARRAY(Interval) finished;  /* to be delivered once the machine is consistent again */
  ARRAY(Thread *) renamed;
} Machine;

static inline bool machine_only_tallies(const Machine *machine, const Thread *thread) {
  return thread->tallies && machine->only_tallies;
}

/* How a thread leaves its CPU. */
typedef struct Departure {
  ThreadState state;
  uint32_t successor;
  const Stack *stack;
} Departure;

enum { CPU_LIMIT = INT16_MAX };

/* On a failure these set the recording's error and leave the machine usable; those that return a
 * pointer return NULL. All take NULL for a CPU that is not known. */

Thread *machine_add_thread(Machine *machine, int32_t tid, int64_t time);
Cpu *machine_add_cpu(Machine *machine, int32_t id);
void machine_change_ids(Machine *machine, Thread *thread, int32_t local_pid, int32_t local_tid);

/* The living thread with this tid; a new one starts in the unknown state at `time`. */
static inline Thread *machine_thread(Machine *machine, int32_t tid, int64_t time) {
  Thread **recent = &machine->recent[(uint32_t)tid % COUNT_OF(machine->recent)];
  if (*recent && (*recent)->tid == tid && (*recent)->state != STATE_EXITED)
    return *recent;
  Thread *thread = map_get_pointer(&machine->by_tid, (uint32_t)tid);
  bool lives = thread && thread->state != STATE_EXITED;
  return *recent = lives ? thread : machine_add_thread(machine, tid, time);
}

/* NULL too for an id that is unknown or out of range. */
static inline Cpu *machine_cpu(Machine *machine, int32_t id) {
  return (uint32_t)id < machine->cpus.count ? machine->cpus.items[id]
                                            : machine_add_cpu(machine, id);
}

/* Takes the ids from the header of an event that the thread caused. */
static inline void machine_identify(Machine *machine, Thread *thread, int32_t local_pid,
                                    int32_t local_tid) {
  bool same = local_tid == thread->local_tid && (local_pid == thread->local_pid || local_pid < 0);
  if (local_tid >= 0 && !(same && thread->followed))
    machine_change_ids(machine, thread, local_pid, local_tid);
}

/* The latest thread, living or not, that event headers call `local_tid`; or NULL. */
Thread *machine_find_local(const Machine *machine, int32_t local_tid);
void machine_name(Machine *machine, Thread *thread, Value comm);

/* A NULL thread is the idle task. */
void machine_switch_in(Machine *machine, Thread *thread, Cpu *cpu, int64_t time);
void machine_switch_out(Machine *machine, Thread *thread, Cpu *cpu, int64_t time,
                        Departure departure);
void machine_wake(Machine *machine, Thread *thread, Cpu *target, int64_t time, uint32_t waker);
/* Something other than a switch shows that the thread is running. */
void machine_sight(Machine *machine, Thread *thread, Cpu *cpu, int64_t time);
/* A CPU sample in a trace without switches. `weight` is the time that it stands for, or 0. */
void machine_sample(Machine *machine, Thread *thread, Cpu *cpu, int64_t time, int64_t weight);
/* In a trace of readings alone: the thread was in a state until `end`; it is in one from then on.
 */
void machine_estimate(Machine *machine, Thread *thread, ThreadState state, int64_t end);
void machine_assume(Thread *thread, ThreadState state, const Stack *stack);
/* The thread exits, and no last switch-out will follow. */
void machine_exit(Machine *machine, Thread *thread, int64_t time);
/* Closes what the thread has open, as the trace ends or its tid is used again. */
void machine_retire(Machine *machine, Thread *thread, int64_t time);
void machine_lose(Machine *machine, Cpu *cpu, int64_t time);

/* Whether the trace follows some threads only, and so misses their switch-ins. */
static inline bool machine_is_partial(const Machine *machine) {
  return machine->broken_chains * 10 > machine->switches;
}

/* What is known of the thread from its last finished interval up to `time`. Returns the count. */
size_t machine_open_intervals(const Machine *machine, const Thread *thread, int64_t time,
                              Interval intervals[2]);
/* The same for a CPU: false if nothing is known. */
bool machine_open_turn(const Machine *machine, const Cpu *cpu, int64_t time, Interval *turn);
/* The time up to which the scheduler's events have been read. */
int64_t machine_horizon(const Machine *machine);
void machine_free(Machine *machine);

/* What scripts see. The id is nil for THREAD_NONE and 0 for THREAD_KERNEL. */
Value machine_tid_value(const Machine *machine, uint32_t number);
/* Nil outside a namespace. */
Value machine_local_id(const Machine *machine, int32_t id);
extern const Value state_names[];
extern const Value switch_names[];
