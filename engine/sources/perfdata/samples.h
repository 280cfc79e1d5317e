/* Turns samples into events. */
#pragma once

#include "sources/perfdata/header.h"

/* What a record comes to. */
typedef enum PerfOutcome {
  OUTCOME_EVENT,
  OUTCOME_NOTHING,
  OUTCOME_MALFORMED,
  OUTCOME_FAILED
} PerfOutcome;

typedef struct PerfSamples {
  PerfHeader *header;
  const PerfItem *item; /* the sample being delivered */
  bool has_callchain;
  Cursor callchain;
  const uint8_t *raw;
  uint32_t raw_size;
  Cursor totals; /* of counters that it read and that have yet to be delivered */
  Map last_totals;
  Value values[3];
} PerfSamples;

/* Declares a schema for each event. */
bool perfdata_samples_declare(PerfSamples *samples, PerfHeader *header);
PerfOutcome perfdata_sample_event(PerfSamples *samples, const PerfItem *item, Event *event);
/* A sample that read a group of counters is an event for each that has moved: this gives the next.
 */
PerfOutcome perfdata_sample_next_member(PerfSamples *samples, Event *event);
void perfdata_samples_free(PerfSamples *samples);

static inline bool perfdata_sample_has_members(const PerfSamples *samples) {
  return samples->totals.at != samples->totals.end;
}
