#include "stages/sched/history.h"

#include <string.h>

static size_t size_if_cut(const History *history, size_t keep) {
  size_t size = 0;
  for (size_t i = 0; i < history->tracks.count; i++) {
    size_t count = history->tracks.items[i]->count;
    size += count < keep ? count : keep;
  }
  return size;
}

static void cut(Track *track, size_t keep) {
  if (track->count <= keep)
    return;
  memmove(track->items, track->items + track->count - keep, keep * sizeof *track->items);
  track->count = keep;
  if (track->capacity <= 3 * keep)
    return;
  Interval *smaller = realloc(track->items, 2 * keep * sizeof *smaller);
  if (smaller) {
    track->items = smaller;
    track->capacity = 2 * keep;
  }
}

static int by_last_end(const void *left, const void *right) {
  const Track *a = *(Track *const *)left;
  const Track *b = *(Track *const *)right;
  int64_t a_end = a->items[a->count - 1].end;
  int64_t b_end = b->items[b->count - 1].end;
  return (a_end < b_end) - (a_end > b_end);
}

/* Keeps the tracks that were written last: the others are mostly of threads that have exited. */
static void drop_stale_tracks(History *history, size_t keep) {
  if (history->tracks.count <= keep)
    return;
  qsort(history->tracks.items, history->tracks.count, sizeof(Track *), by_last_end);
  while (history->tracks.count > keep) {
    Track *track = history->tracks.items[--history->tracks.count];
    array_free(track);
  }
}

/* Shortens the longest tracks, so that threads which switch all the time
 * do not push out the past of quiet ones. */
static void halve(History *history) {
  enum { SHORTEST_CUT = 16 };
  drop_stale_tracks(history, HISTORY_LIMIT / 2 / SHORTEST_CUT);
  size_t keep = HISTORY_LIMIT / 2;
  while ((history->size = size_if_cut(history, keep)) > HISTORY_LIMIT / 2)
    keep -= keep / 4;
  for (size_t i = 0; i < history->tracks.count; i++)
    cut(history->tracks.items[i], keep);
}

/* Tracks are most of a script's memory, so they grow in smaller steps than other arrays. */
static bool grow(Track *track) {
  if (track->count < track->capacity)
    return true;
  size_t capacity = track->capacity + track->capacity / 8 + 8;
  Interval *larger = realloc(track->items, capacity * sizeof *larger);
  if (!larger)
    return false;
  track->items = larger;
  track->capacity = capacity;
  return true;
}

bool history_make_room(History *history, Track *track) {
  if (history->size >= HISTORY_LIMIT)
    halve(history);
  if (!array_reserve(&history->tracks, 1) || !grow(track))
    return false;
  if (!track->count)
    history->tracks.items[history->tracks.count++] = track;
  return true;
}

size_t track_seek(const Track *track, int64_t time) {
  size_t low = 0;
  size_t high = track->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (track->items[middle].end > time)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

void history_free(History *history) {
  for (size_t i = 0; i < history->tracks.count; i++)
    array_free(history->tracks.items[i]);
  array_free(&history->tracks);
}
