#include "sources/jvmlog/ids.h"

#include <inttypes.h>

enum { WINDOW = 64 };

/* A record that could not be read leaves a hole too, but has been counted as lost already. */
static void count_lost(Ids *ids, int64_t first, int64_t count) {
  Source *source = ids->source;
  int64_t missing = time_add(ids->missing, count);
  if ((uint64_t)missing > source->lost) {
    if (!ids->has_warned)
      source_warn(source,
                  "collections are missing from the log, the first being GC(%" PRId64
                  "); is a rotated file absent, or were lines dropped?",
                  first);
    ids->has_warned = true;
    source->lost = (uint64_t)missing;
  }
  ids->missing = missing;
}

/* Gives up on the skipped ids that lie `distance` or more below the highest. */
static void give_up(Ids *ids, int64_t distance) {
  uint64_t late = distance <= 0 ? ids->skipped : ids->skipped >> distance << distance;
  if (late)
    count_lost(ids, ids->highest - (WINDOW - 1 - __builtin_clzll(late)),
               __builtin_popcountll(late));
  ids->skipped &= ~late;
}

void ids_note(Ids *ids, int64_t id, bool begins) {
  if (!ids->has_highest) {
    ids->has_highest = begins;
    ids->highest = id;
  } else if (id <= ids->highest) {
    int64_t distance = time_between(id, ids->highest);
    if (distance >= 0 && distance < WINDOW)
      ids->skipped &= ~(UINT64_C(1) << distance);
  } else {
    int64_t step = time_between(ids->highest, id);
    give_up(ids, WINDOW - step);
    if (step > 0 && step < WINDOW)
      ids->skipped = ids->skipped << step | ((UINT64_C(1) << step) - 2);
    else
      count_lost(ids, ids->highest + 1, step - 1);
    ids->highest = id;
  }
}

bool ids_is_skipped(const Ids *ids, int64_t id) {
  int64_t distance = time_between(id, ids->highest);
  return ids->has_highest && distance >= 0 && distance < WINDOW && (ids->skipped >> distance & 1);
}

void ids_end_run(Ids *ids) {
  give_up(ids, 0);
  ids->has_highest = false;
}
