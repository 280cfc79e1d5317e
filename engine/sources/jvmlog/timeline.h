/* Lays the runs of a JVM that one log holds on one timeline, though each counts from its own start.
 */
#pragma once

#include "core/source.h"

typedef struct Timeline {
  Source *source;
  int64_t tolerance; /* how far stamps may go back without meaning anything */
  int64_t offset;    /* from the current run's stamps to the timeline */
  int64_t latest;    /* or NO_TIME */
} Timeline;

/* The time of a stamp of the current run, or NO_TIME if it goes back too far. */
static inline int64_t timeline_place(Timeline *timeline, int64_t stamp) {
  int64_t time = time_add(stamp, timeline->offset);
  if (time > timeline->latest)
    timeline->latest = time;
  return time_add(time, timeline->tolerance) < timeline->latest ? NO_TIME : time;
}

/* Places the stamps of another run, which count from `origin`, after all that came before. `unix`
 * is the wall-clock time of `origin`, or NO_TIME. */
void timeline_restart(Timeline *timeline, int64_t origin, int64_t unix);
