/* Many integers summed up, for a stage that hands them to observers at once rather than as events.
 */
#pragma once

#include "core/recording.h"

/* A zeroed one is empty. */
typedef struct Tally {
  uint64_t count;
  int64_t total;
  int64_t min;
  int64_t max;
} Tally;

/* The numbers are not negative. */
static inline void tally_add(Tally *tally, int64_t number) {
  if (number < tally->min || !tally->count)
    tally->min = number;
  if (number > tally->max)
    tally->max = number;
  if (__builtin_add_overflow(tally->total, number, &tally->total))
    tally->total = INT64_MAX;
  tally->count++;
}

/* Whether the binding only counts events or adds up their durations, for the total alone, telling
 * them apart by no fields but `steady`, which ends in NULL. */
bool observer_takes_tallies(const Binding *binding, const Schema *schema,
                            const char *const *steady);
/* Has the effect of events that are like `event` in those fields and have the tallied durations.
 * False with the recording's error set. */
bool observer_add_tally(Binding *binding, const Event *event, Tally durations);
