#include "core/clock.h"

#include <time.h>

#define LONGEST_LAG (NS_PER_SECOND * 3 / 4)
#define MS 1e6
/* A wall clock can be stepped during a run. Beyond this, the files are of different boots. */
#define LARGEST_STEP (60 * NS_PER_SECOND)
#define SEPARATE_RUNS "name them as separate traces without --join, or use --each for a directory"

static bool has_times(const Source *source) {
  return source->start != NO_TIME || source->step != SOURCE_END;
}

static int64_t distance(int64_t one, int64_t other) {
  return one < other ? time_between(one, other) : time_between(other, one);
}

/* What a file says must be added to CLOCK_MONOTONIC to reach the wall clock; or NO_TIME. */
static int64_t boot_time(const Source *source) {
  const SourceClock *clock = &source->clock;
  bool has_both = clock->to_monotonic != NO_TIME && clock->to_unix != NO_TIME;
  return has_both ? time_between(clock->to_monotonic, clock->to_unix) : NO_TIME;
}

/* The way between the two clocks, from the file that knows it best. */
typedef struct Bridge {
  int64_t to_unix; /* NO_TIME: there is none */
  int64_t error;
} Bridge;

static bool find_bridge(Recording *recording, Bridge *bridge) {
  const Source *best = NULL;
  for (size_t i = 0; i < recording->sources.count; i++) {
    const Source *source = recording->sources.items[i];
    if (boot_time(source) != NO_TIME &&
        (!best || source->clock.unix_error < best->clock.unix_error))
      best = source;
  }
  *bridge = best ? (Bridge){boot_time(best), best->clock.unix_error} : (Bridge){NO_TIME, 0};
  for (size_t i = 0; best && i < recording->sources.count; i++) {
    const Source *source = recording->sources.items[i];
    int64_t apart = boot_time(source) == NO_TIME ? 0 : distance(boot_time(source), bridge->to_unix);
    int64_t step = time_between(source->clock.unix_error, apart);
    if (step > LARGEST_STEP)
      return error_set(&recording->error, GCM_BAD_INPUT,
                       "%s and %s are not of one run: they come from different machines or boots, "
                       "whose clocks started %.0f s apart; " SEPARATE_RUNS,
                       source->path, best->path, (double)apart / (double)NS_PER_SECOND);
    if (step > bridge->error)
      bridge->error = step;
  }
  return true;
}

static bool reaches_monotonic(const Source *source, Bridge bridge) {
  return source->clock.to_monotonic != NO_TIME ||
         (source->clock.to_unix != NO_TIME && bridge.to_unix != NO_TIME);
}

static void shift_through_wall_clock(Source *source, Bridge bridge) {
  source->shift = time_between(bridge.to_unix, source->clock.to_unix);
  source->clock_error = time_add(source->clock.unix_error, bridge.error);
  source_warn(source, "joined to the other files through the wall clock, to within %.3f ms",
              (double)source->clock_error / MS);
}

static void shift_to_monotonic(Source *source, Bridge bridge) {
  if (source->clock.to_monotonic == NO_TIME) {
    shift_through_wall_clock(source, bridge);
    return;
  }
  source->shift = source->clock.to_monotonic;
  if (source->clock_error)
    source_warn(source, "joined to the other files by when its lines arrived, to within %.3f ms",
                (double)source->clock_error / MS);
}

static bool refuse(Recording *recording, const Source *source) {
  const char *advice = source->clock.advice;
  return error_set(&recording->error, GCM_BAD_INPUT,
                   "%s: shares no clock with the other files of the recording; %s", source->path,
                   advice ? advice : "record them together with `gcm record -- COMMAND`");
}

bool clock_align(Recording *recording) {
  Source **sources = recording->sources.items;
  size_t count = recording->sources.count;
  if (count == 1) {
    recording->to_unix = sources[0]->clock.to_unix;
    return true;
  }
  for (size_t i = 0; i < count; i++)
    links_describe(&recording->links, sources[i]);
  Bridge bridge;
  if (!find_bridge(recording, &bridge))
    return false;

  const Source *no_monotonic = NULL, *no_unix = NULL;
  for (size_t i = 0; i < count; i++) {
    const Source *source = sources[i];
    if (has_times(source) && source->clock.to_monotonic == NO_TIME &&
        source->clock.to_unix == NO_TIME)
      return refuse(recording, source);
    if (has_times(source) && !reaches_monotonic(source, bridge))
      no_monotonic = source;
    if (has_times(source) && source->clock.to_unix == NO_TIME)
      no_unix = source;
  }
  if (no_monotonic && no_unix)
    return refuse(recording, no_monotonic);

  recording->to_unix = no_monotonic ? 0 : bridge.to_unix;
  for (size_t i = 0; i < count; i++) {
    if (has_times(sources[i]) && no_monotonic)
      shift_through_wall_clock(sources[i], (Bridge){0, 0});
    else if (has_times(sources[i]))
      shift_to_monotonic(sources[i], bridge);
  }
  return !error_failed(&recording->error);
}

int64_t clock_horizon(const Recording *recording) {
  return recording->follow && recording->sources.count > 1 ? time_now() - LONGEST_LAG : INT64_MAX;
}

bool clock_is_live(int64_t time) {
  return time <= time_now();
}

static int64_t earliest_start(const Source *source) {
  return time_add(time_add(source->start, source->shift), -source->clock_error);
}

/* A file that was cut may have gone on for any time. One that a recorder has given to a process was
 * begun just before the recording, and may be silent from then on. */
static int64_t latest_end(const Source *source) {
  if (source->truncated)
    return INT64_MAX;
  int64_t silence = source->pid != NO_ID ? 15 * NS_PER_SECOND : 0;
  return time_add(time_add(source->end, source->shift), time_add(source->clock_error, silence));
}

/* Of the files that start before this one, that which ends last; NULL if there is none. */
static const Source *predecessor(const Recording *recording, const Source *source) {
  const Source *found = NULL;
  for (size_t i = 0; i < recording->sources.count; i++) {
    const Source *other = recording->sources.items[i];
    if (other->start != NO_TIME && earliest_start(other) < earliest_start(source) &&
        (!found || latest_end(other) > latest_end(found)))
      found = other;
  }
  return found;
}

bool clock_check_overlap(Recording *recording) {
  for (size_t i = 0; !recording->stopped && i < recording->sources.count; i++) {
    const Source *source = recording->sources.items[i];
    const Source *before = source->start == NO_TIME ? NULL : predecessor(recording, source);
    if (before && latest_end(before) < earliest_start(source))
      return error_set(&recording->error, GCM_BAD_INPUT,
                       "%s and %s are not of one run: the first ends %.3f s before the second "
                       "begins; " SEPARATE_RUNS,
                       before->path, source->path,
                       (double)time_between(latest_end(before), earliest_start(source)) /
                           (double)NS_PER_SECOND);
  }
  return true;
}
