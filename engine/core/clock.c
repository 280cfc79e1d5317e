#include "core/clock.h"

static bool has_times(const Source *source) {
  return source->start != NO_TIME || source->step != SOURCE_END;
}

/* What to add to CLOCK_MONOTONIC to reach the wall clock, from the file that knows it best. */
static int64_t monotonic_to_unix(const Recording *recording) {
  const SourceClock *best = NULL;
  for (size_t i = 0; i < recording->sources.count; i++) {
    const SourceClock *clock = &recording->sources.items[i]->clock;
    if (clock->to_monotonic != NO_TIME && clock->to_unix != NO_TIME &&
        (!best || clock->unix_error < best->unix_error))
      best = clock;
  }
  return best ? time_between(best->to_monotonic, best->to_unix) : NO_TIME;
}

/* Returns a source that cannot reach the clock, or NULL. */
static const Source *shift_all(Recording *recording, bool monotonic) {
  recording->to_unix = monotonic ? monotonic_to_unix(recording) : 0;
  for (size_t i = 0; i < recording->sources.count; i++) {
    Source *source = recording->sources.items[i];
    if (monotonic && source->clock.to_monotonic != NO_TIME)
      source->shift = source->clock.to_monotonic;
    else if (source->clock.to_unix != NO_TIME && recording->to_unix != NO_TIME)
      source->shift = time_between(recording->to_unix, source->clock.to_unix);
    else if (has_times(source))
      return source;
  }
  return NULL;
}

bool clock_align(Recording *recording) {
  if (recording->sources.count == 1) {
    recording->to_unix = recording->sources.items[0]->clock.to_unix;
    return true;
  }
  const Source *apart = shift_all(recording, true);
  if (!apart || !shift_all(recording, false))
    return true;
  return error_set(&recording->error, GCM_BAD_INPUT,
                   "%s: shares no clock with the other files of the recording; %s", apart->path,
                   apart->clock.advice ? apart->clock.advice
                                       : "record them together with `gcm record`");
}
