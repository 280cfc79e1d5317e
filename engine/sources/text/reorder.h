/* Tells a line that has come late from the first line of a new run, since the stamps of both go
 * back, and finds the place of a late one. A zeroed Reorder has seen nothing. */
#pragma once

#include "sources/text/repeats.h"

/* A late line is moved back over at most this many entries. */
enum { REORDER_REACH = 256, STREAM_LIMIT = 16 };

/* The current run of a stream. */
typedef struct Run {
  uint64_t stream;
  bool has_begun;
  int64_t first_time;
  int64_t first_number;
  int64_t latest;
  int64_t latest_unique;
  int64_t greatest_number;
  unsigned steps_back; /* in a row, each of which was taken for a new run */
} Run;

typedef struct Reorder {
  Run runs[STREAM_LIMIT];
  size_t streams; /* that there have been */
  size_t current;
} Reorder;

typedef enum Placing {
  PLACING_HERE,
  PLACING_EARLIER,
  PLACING_UNKNOWN, /* it is late, by more than can be put right */
} Placing;

/* Whether the latest run numbers its collections. */
static inline bool reorder_has_numbers(const Reorder *reorder) {
  return reorder->streams > 0 && reorder->runs[reorder->current].greatest_number >= 0;
}

Run *reorder_run(Reorder *reorder, uint64_t stream);
Advance reorder_advance(const Run *run, const LineStamp *stamp, int64_t jitter);
/* Decides where the entry at `index` belongs, and notes it in its run. For PLACING_EARLIER, it sets
 * the index that the entry should have. */
Placing reorder_place(Run *run, BatchWriter *writer, size_t index, Advance advance, size_t *place);
