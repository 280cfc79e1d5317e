/* A stretch of time that a thread spent in one state. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Stack Stack;

typedef enum ThreadState {
  STATE_UNKNOWN,
  STATE_RUNNING,
  STATE_RUNNABLE,
  STATE_SLEEPING,
  STATE_IO,
  STATE_STOPPED,
  STATE_IDLE,   /* of a CPU */
  STATE_EXITED, /* of a thread, never of an interval */
} ThreadState;

/* The switch-out that ends a turn on a CPU, and begins the wait after it. */
typedef enum SwitchKind { SWITCH_UNSEEN, SWITCH_VOLUNTARY, SWITCH_PREEMPTED } SwitchKind;

/* Threads are named by number (see Thread), which keeps the history small. */
typedef struct Interval {
  int64_t start;
  int64_t end;
  const Stack *stack; /* of a wait, where the thread left its CPU; of a turn, one CPU sample's */
  uint32_t thread;
  uint32_t other; /* the successor after a preemption, else the waker */
  int16_t cpu;
  uint16_t call; /* of a wait: its place in Machine.calls, or 0 if the system call is not known */
  uint8_t state;
  uint8_t switch_kind;
  bool open; /* the trace lacks the start or the end of this turn or wait */
  bool estimated;
} Interval;

/* Numbers that stand for no thread of the trace. The kernel is the idle task or an interrupt. */
enum { THREAD_NONE, THREAD_KERNEL, THREAD_FIRST };

static inline uint32_t interval_waker(const Interval *interval) {
  return interval->switch_kind == SWITCH_PREEMPTED ? THREAD_NONE : interval->other;
}

static inline uint32_t interval_preemptor(const Interval *interval) {
  return interval->switch_kind == SWITCH_PREEMPTED ? interval->other : THREAD_NONE;
}

/* Numbers the combinations of state, switch_kind and open. */
enum {
  SWITCH_KINDS = SWITCH_PREEMPTED + 1,
  INTERVAL_KINDS = 2 * (STATE_STOPPED + 1) * SWITCH_KINDS
};

static inline int interval_kind(Interval interval) {
  return (interval.open * (STATE_STOPPED + 1) + interval.state) * SWITCH_KINDS +
         interval.switch_kind;
}

static inline Interval interval_of_kind(int kind) {
  return (Interval){.state = (uint8_t)(kind / SWITCH_KINDS % (STATE_STOPPED + 1)),
                    .switch_kind = (uint8_t)(kind % SWITCH_KINDS),
                    .open = kind >= INTERVAL_KINDS / 2};
}
