#include "instruments/thinning.h"

#include <stdlib.h>

#include "base/time.h"

enum { LOWEST_LIMIT = 8 };

static int by_row(const void *left, const void *right) {
  const RowGroup *a = left;
  const RowGroup *b = right;
  return (a->row > b->row) - (a->row < b->row);
}

static int by_time(const void *left, const void *right) {
  const RowGroup *a = left;
  const RowGroup *b = right;
  return a->from == b->from ? by_row(a, b) : a->from < b->from ? -1 : 1;
}

/* Single rows come first, the greatest before the others. */
static int by_rank(const void *left, const void *right) {
  const RowGroup *a = left;
  const RowGroup *b = right;
  if ((a->count == 1) != (b->count == 1))
    return a->count == 1 ? -1 : 1;
  return a->rank == b->rank ? by_row(a, b) : a->rank > b->rank ? -1 : 1;
}

/* Moves to the front at most `most` single rows that are greater than all other single rows, and
 * returns their number. Rows that tie are left to the groups, which spread them over time. */
static size_t set_greatest_apart(RowGroup *groups, size_t count, size_t most) {
  qsort(groups, count, sizeof *groups, by_rank);
  size_t apart = most;
  while (apart && (groups[apart - 1].count != 1 ||
                   (groups[most].count == 1 && groups[apart - 1].rank == groups[most].rank)))
    apart--;
  return apart;
}

/* No group may be wider than a slice of time, or stand for more than so many rows. */
typedef struct Bounds {
  int slice_bits;
  int64_t rows;
} Bounds;

/* Slices are a power of two wide, so that a later, wider one holds whole earlier ones. */
static uint64_t slice_of(int64_t time, int bits) {
  return time == NO_TIME ? 0 : (((uint64_t)time - (uint64_t)NO_TIME) >> bits) | UINT64_C(1) << 63;
}

/* The groups are in time order. */
static int slice_bits_for(const RowGroup *groups, size_t count, size_t most_slices) {
  size_t first = 0;
  while (first + 1 < count && groups[first].from == NO_TIME)
    first++;
  int bits = 1;
  while (bits < 63 &&
         slice_of(groups[count - 1].from, bits) - slice_of(groups[first].from, bits) >= most_slices)
    bits++;
  return bits;
}

static bool may_join(const RowGroup *group, const RowGroup *next, Bounds bounds) {
  return time_add(group->count, next->count) <= bounds.rows &&
         slice_of(group->from, bounds.slice_bits) == slice_of(next->from, bounds.slice_bits);
}

static void join(RowGroup *group, const RowGroup *next) {
  if (next->rank > group->rank) {
    group->row = next->row;
    group->rank = next->rank;
  }
  if (next->to > group->to)
    group->to = next->to;
  if (group->duration == NO_TIME)
    group->duration = next->duration;
  else if (next->duration != NO_TIME)
    group->duration = time_add(group->duration, next->duration);
  group->count = time_add(group->count, next->count);
}

/* Returns how many groups the bounds leave. Only with `into` are they stored. */
static size_t join_neighbours(const RowGroup *groups, size_t count, Bounds bounds, RowGroup *into) {
  size_t made = 0;
  for (size_t i = 0; i < count; made++) {
    RowGroup group = groups[i++];
    while (i < count && may_join(&group, &groups[i], bounds))
      join(&group, &groups[i++]);
    if (into)
      into[made] = group;
  }
  return made;
}

/* Half of the room goes to slices of time, so that a row in a quiet stretch stays alone. The rest
 * splits the busy stretches, by the lowest bound on rows that fits. */
static size_t group_by_time(RowGroup *groups, size_t count, size_t room) {
  qsort(groups, count, sizeof *groups, by_time);
  Bounds bounds = {slice_bits_for(groups, count, room / 2), 2};
  while (bounds.rows < INT64_MAX && join_neighbours(groups, count, bounds, NULL) > room)
    bounds.rows = time_add(bounds.rows, bounds.rows / 4 + 1);
  return join_neighbours(groups, count, bounds, groups);
}

size_t thin_rows(RowGroup *groups, size_t count, size_t limit) {
  if (limit < LOWEST_LIMIT)
    limit = LOWEST_LIMIT;
  if (count <= limit)
    return count;
  size_t apart = set_greatest_apart(groups, count, limit / 2);
  size_t kept = apart + group_by_time(groups + apart, count - apart, limit - apart);
  qsort(groups, kept, sizeof *groups, by_row);
  return kept;
}
