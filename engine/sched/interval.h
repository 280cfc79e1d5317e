/* A stretch of time that a thread spent in one state. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
  uint32_t thread;
  uint32_t waker;
  uint32_t preempted_by;
  int16_t cpu;
  uint8_t state;
  uint8_t switch_kind : 2;
  bool open : 1; /* the trace lacks the start or the end of this turn or wait */
  bool estimated : 1;
} Interval;

/* Numbers that stand for no thread of the trace. The kernel is the idle task or an interrupt. */
enum { THREAD_NONE, THREAD_KERNEL, THREAD_FIRST };
