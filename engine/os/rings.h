/* The kernel's ring buffers, one per CPU, shared by a list of sampling events. */
#pragma once

#include "base/array.h"
#include "os/events.h"

typedef struct Rings Rings;

typedef struct RingPlan {
  /* Each has PERF_SAMPLE_IDENTIFIER and sample_id_all. Opening sets their read_format. */
  struct perf_event_attr *attrs;
  const char **filters; /* for each, NULL or a tracepoint's filter, such as "ret > 0" */
  size_t count;
  /* The kernel has an id per event, thread and CPU: more than a perf.data pipe can list. So records
   * are handed over with `first_id` plus the index of their event in its place. */
  uint64_t first_id;
  EventTarget target;
  int pages; /* of each ring: a power of two */
} RingPlan;

/* NULL on a refusal, whose index is `count` if the events opened but the rings did not. */
Rings *rings_open(const RingPlan *plan, EventRefusal *refusal);
void rings_close(Rings *rings);
void rings_enable(Rings *rings, bool on);

/* Moves the waiting records to `into`; `fullest` is the most bytes that one ring held. */
bool rings_drain(Rings *rings, Bytes *into, size_t *fullest);
/* How many records found their ring full; 0 before Linux 6.0. A ring itself tells of a loss only
 * with the next record that fits, which may never come. */
uint64_t rings_lost(Rings *rings);
/* For how many ns the event at an index has been counting, summed over its threads and CPUs. */
uint64_t rings_time_running(Rings *rings, size_t index);
