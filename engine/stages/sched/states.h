/* What threads and CPUs did between two times. */
#pragma once

#include "stages/sched/machine.h"

typedef struct StateQuery {
  int64_t from;
  int64_t to;
  /* Gets intervals that tile [from, to) in order; what is not known is STATE_UNKNOWN. */
  void (*visit)(struct StateQuery *query, const Interval *interval);
} StateQuery;

/* `thread` is NULL for one that the trace has not shown, and `machine` may be NULL then. */
void states_of_thread(const Machine *machine, const Thread *thread, StateQuery *query);
/* `machine` may be NULL. */
void states_of_cpu(const Machine *machine, int64_t cpu, StateQuery *query);

enum { HOLDER_LIMIT = 64 };

/* Sums who had the CPU into `holders`, longest first, each as an interval from `from` that is as
 * long as its sum. Past `top`, the other threads become one more, of THREAD_NONE. `*count` is at
 * most top + 3, with the idle and the unknown time. False without memory. */
bool holders_of_cpu(const Machine *machine, int64_t cpu, int64_t from, int64_t to, size_t top,
                    Interval *holders, size_t *count);
