/* Books numbers to the total and to the scope of their place. What returns false has set the
 * recording's error. */
#pragma once

#include "instruments/coverage.h"

typedef struct Instrument {
  Cells cells;
  Coverage coverage;
  bool is_sum;
  bool is_union;     /* time that spans of one key share counts once; so also with a window */
  int64_t window;    /* if not 0, it takes how much of any window so long its spans cover */
  bool got_unplaced; /* it has a window, and was given a span without a time */
  bool has_data;     /* something was added, even if a filter dropped it */
  bool got_nil;      /* something was to be added that the trace does not report */
} Instrument;

/* A span is placed where it starts. */
Place place_of_event(Recording *recording, const Event *event);

bool instrument_add(Recording *recording, Instrument *instrument, Place place, const Keys *keys,
                    Value number);
/* The same for an amount of time from place.time on, which is cut at the edges of scopes. */
bool instrument_add_span(Recording *recording, Instrument *instrument, Place place,
                         const Keys *keys, int64_t duration);
/* Whether adding `number` for this event adds the amount of time that the event stands for. */
bool instrument_cuts(Recording *recording, const Instrument *instrument, const Event *event,
                     Value number);

/* Adds every matching event to the instrument. */
typedef struct Observation {
  const char *pattern;
  const char *field; /* NULL: 1 for each event */
  Value keys;        /* a list of field names */
  Value where;
} Observation;

/* The instrument and what the observation points to must last as long as the recording. */
bool instrument_observe(Recording *recording, Instrument *instrument, Observation observation);
