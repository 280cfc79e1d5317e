/* A meter counts over measurements: a run of a command, or a region of the calling thread. It only
 * stores the differences between readings, so that a measurement costs little more than its system
 * calls. */
#pragma once

#include "base/array.h"
#include "os/allocations.h"
#include "os/events.h"
#include "os/usage.h"

typedef struct Measurement {
  int64_t start; /* CLOCK_MONOTONIC */
  int64_t end;
  int64_t ops;
  int64_t allocated; /* bytes, if the meter has a counter for them */
  int64_t usage[USAGE_FIELDS];
} Measurement;

typedef struct MeterGroup {
  EventList *events;
  size_t first; /* of its readings within a measurement's */
} MeterGroup;

/* A zeroed Meter is empty and follows the calling thread. */
typedef struct Meter {
  pid_t command;               /* a child that has not called exec yet, or 0 */
  pid_t thread;                /* that its owner opened it on, or 0 */
  pid_t subject;               /* a thread of another process to follow instead, or 0 */
  AllocationCounter allocated; /* or NULL */
  bool running;                /* between meter_start and meter_stop */
  bool reads_usage;            /* of the thread that it follows */
  ARRAY(MeterGroup) groups;
  ARRAY(EventReading) at_start; /* one per event */
  Measurement current;
  ARRAY(Measurement) measurements;
  ARRAY(EventReading) readings; /* at_start.count for each measurement */
} Meter;

/* Opens a group, which children inherit; only before the first measurement. Groups added later are
 * read closer to the measured code. */
bool meter_add(Meter *meter, struct perf_event_attr *attrs, size_t count, EventRefusal *refusal);

/* The bytes that the thread has allocated so far; 0 without a meter or a counter. */
int64_t meter_allocated(const Meter *meter);

/* Both return 0 or an errno. */
int meter_start(Meter *meter);
int meter_stop(Meter *meter, int64_t ops);

/* Forgets the latest measurement. */
void meter_drop_measurement(Meter *meter);

/* Leaves it empty. */
void meter_free(Meter *meter);
