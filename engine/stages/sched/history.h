/* The recent intervals of every thread and CPU, in bounded memory. */
#pragma once

#include "base/array.h"
#include "stages/sched/interval.h"

/* One thread's or CPU's intervals, in order and without overlap. A zeroed Track is empty. */
typedef ARRAY(Interval) Track;

typedef struct History {
  ARRAY(Track *) tracks; /* those that are not empty */
  size_t size;           /* intervals in all of them */
} History;

enum { HISTORY_LIMIT = 200 * 1000 };

/* False without memory. */
bool history_make_room(History *history, Track *track);

/* A track must stay where it is. False without memory. */
static inline bool history_add(History *history, Track *track, Interval interval) {
  bool full = track->count == track->capacity || history->size >= HISTORY_LIMIT;
  if (full && !history_make_room(history, track))
    return false;
  track->items[track->count++] = interval;
  history->size++;
  return true;
}

/* The index of the first interval that ends after `time`. */
size_t track_seek(const Track *track, int64_t time);
void history_free(History *history);
