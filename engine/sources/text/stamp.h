/* Where a line belongs in its log, as its format tells. */
#pragma once

#include "base/time.h"
#include "sources/text/lines.h"

typedef struct LineStamp {
  int64_t time;      /* in ns, on a clock that only runs forward within a run; or NO_TIME */
  int64_t number;    /* of the collection that the line is about, or -1 */
  uint64_t stream;   /* lines of different streams, such as two isolates, have unrelated clocks */
  size_t next;       /* the offset at which a further record begins on the same line, or 0 */
  bool starts_run;   /* the program writes this line as it starts */
  bool opens_record; /* of several lines, no two of which begin with the same line and stamp */
  bool is_unique;    /* it holds a measurement, so the program does not write the same line twice */
} LineStamp;

/* A record with neither a time nor a number can be told from others only by its company. */
static inline bool stamp_is_bare(const LineStamp *stamp) {
  return stamp->time == NO_TIME && stamp->number < 0;
}

/* Reads the stamp of a line that holds one of the format's keywords; false if it has none. It
 * is given a LineStamp whose number is -1, and may run on a second thread. `context` is the
 * caller's.
 */
typedef bool (*StampFinder)(void *context, const Line *line, LineStamp *stamp);
