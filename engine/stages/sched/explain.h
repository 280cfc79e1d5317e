/* The walk along wakers: where a thread slept until another one woke it, that other thread accounts
 * for the time. docs/reference/stalls.md describes the rules. */
#pragma once

#include "stages/sched/machine.h"

/* A stretch that has a known cause whatever the threads did, such as a GC pause. */
typedef struct Stop {
  int64_t start;
  int64_t end;
  int32_t pid;    /* as event headers have it; NO_ID for the process in which the walk starts */
  int32_t tid;    /* NO_ID if it holds all threads of the process */
  uint32_t cause; /* the caller's number for it, from 1 */
} Stop;

enum { VIA_LIMIT = 16 };

/* All the time that one thread, at the end of a chain, spent in one state or one cause's stops.
 * Sleeps in different places, by their stack or system call, are different parts. */
typedef struct Part {
  uint32_t thread;
  uint32_t cause; /* of a Stop, or 0 */
  ThreadState state;
  int64_t duration;
  Interval longest;        /* its longest stretch */
  uint32_t via[VIA_LIMIT]; /* the chain to that stretch; a longer chain loses its middle */
  size_t via_count;
} Part;

typedef struct Explanation {
  const Stop *stops; /* ordered by start */
  size_t stop_count;
  ARRAY(Part) parts; /* longest first; they add up to the span. The caller frees them. */
} Explanation;

/* `thread` is NULL for one that the trace has not shown, and `machine` may be NULL then. False
 * without memory. */
bool explain_span(const Machine *machine, const Thread *thread, int64_t from, int64_t to,
                  Explanation *explanation);
