/* The recent intervals of every thread and CPU, in bounded memory. */
#pragma once

#include "base/array.h"
#include "sched/interval.h"

/* One thread's or CPU's intervals, in order and without overlap. A zeroed Track is empty. */
typedef ARRAY(Interval) Track;

typedef struct History {
  ARRAY(Track *) tracks; /* those that are not empty */
  size_t size;           /* intervals in all of them */
} History;

enum { HISTORY_LIMIT = 400 * 1000 };

/* A track must stay where it is. False without memory. */
bool history_add(History *history, Track *track, const Interval *interval);
/* The index of the first interval that ends after `time`. */
size_t track_seek(const Track *track, int64_t time);
void history_free(History *history);
