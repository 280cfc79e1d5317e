/* A meter counts over measurements: a run of a command, or a region of the calling thread. It only
 * stores the differences between readings, so that a measurement costs little more than its system
 * calls. */
#pragma once

#include <sys/resource.h>

#include "base/array.h"
#include "os/events.h"

/* What the kernel accounts to every thread, with no permission needed. */
typedef enum UsageField {
  USAGE_CPU_TIME,
  USAGE_USER_TIME,
  USAGE_SYSTEM_TIME,
  USAGE_MINOR_FAULTS,
  USAGE_MAJOR_FAULTS,
  USAGE_SWITCHES,
  USAGE_FIELDS
} UsageField;

typedef struct Measurement {
  int64_t start; /* CLOCK_MONOTONIC */
  int64_t end;
  int64_t ops;
  int64_t usage[USAGE_FIELDS];
} Measurement;

typedef struct MeterGroup {
  EventList *events;
  size_t first; /* of its readings within a measurement's */
} MeterGroup;

/* A zeroed Meter is empty and follows the calling thread. */
typedef struct Meter {
  pid_t command;    /* a child that has not called exec yet, or 0 */
  pid_t thread;     /* that its owner opened it on, or 0 */
  bool running;     /* between meter_start and meter_stop */
  bool reads_usage; /* of the calling thread */
  ARRAY(MeterGroup) groups;
  ARRAY(EventReading) at_start; /* one per event */
  Measurement current;
  ARRAY(Measurement) measurements;
  ARRAY(EventReading) readings; /* at_start.count for each measurement */
} Meter;

/* Opens a group, which children inherit; only before the first measurement. Groups added later are
 * read closer to the measured code. */
bool meter_add(Meter *meter, struct perf_event_attr *attrs, size_t count, EventRefusal *refusal);

/* Both return 0 or an errno. */
int meter_start(Meter *meter);
int meter_stop(Meter *meter, int64_t ops);

/* Forgets the latest measurement. */
void meter_drop_measurement(Meter *meter);

void meter_convert_usage(const struct rusage *from, int64_t usage[USAGE_FIELDS]);
/* Leaves it empty. */
void meter_free(Meter *meter);
