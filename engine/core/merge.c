#include "core/merge.h"

#include "core/clock.h"

enum { EVENTS_BETWEEN_POLLS = 4096 };

static void check_sizes(const Source *source) {
  reader_check_size(source->reader);
  for (size_t i = 0; i < source->siblings.count; i++)
    reader_check_size(source->siblings.items[i]);
}

/* Handles a step that gave no event, or an error. Returns whether the merge can go on. */
static bool settle(Recording *recording, Source *source, bool was_sound) {
  if (was_sound && recording->stopped && recording->error.status == GCM_BAD_INPUT) {
    /* The source took the stop for a damaged file. */
    error_clear(&recording->error);
    source->step = SOURCE_END;
  }
  if (source->step == SOURCE_END)
    check_sizes(source);
  if (source->step == SOURCE_END && !source->truncated && reader_was_cut(source->reader))
    source_cut(source, reader_offset(source->reader), "its compressed stream");
  if (source->step == SOURCE_FAILED)
    source_fail(source, reader_offset(source->reader), "cannot read on");
  return !error_failed(&recording->error);
}

static inline bool pull(Recording *recording, Source *source) {
  bool was_sound = !error_failed(&recording->error);
  source->step = source->format->next(source, &source->next);
  return (source->step == SOURCE_EVENT && !error_failed(&recording->error)) ||
         settle(recording, source, was_sound);
}

static int64_t shifted(const Source *source, int64_t time) {
  return time == NO_TIME || !source->shift ? time : time_add(time, source->shift);
}

static void cover_sources(Recording *recording) {
  for (size_t i = 0; i < recording->sources.count; i++) {
    const Source *source = recording->sources.items[i];
    int64_t start = shifted(source, source->start);
    int64_t end = shifted(source, source->end);
    bool earlier = recording->start == NO_TIME || (!recording->started && start < recording->start);
    if (start != NO_TIME && earlier)
      recording->start = start;
    if (end > recording->end)
      recording->end = end;
  }
}

static bool start_stages(Recording *recording) {
  for (const StageKind *const *kind = recording->components->stages; *kind; kind++) {
    void *state = NULL;
    if (!array_reserve(&recording->stages, 1))
      return error_no_memory(&recording->error);
    bool started = (*kind)->start(recording, &state);
    if (state)
      recording->stages.items[recording->stages.count++] = (Stage){*kind, state};
    if (!started)
      return false;
  }
  return true;
}

static bool pull_idle_sources(Recording *recording) {
  if (recording->follow && recording->sources.count == 1 &&
      reader_has_hung_up(recording->sources.items[0]->reader))
    recording->follow = false;
  for (size_t i = 0; i < recording->sources.count; i++) {
    Source *source = recording->sources.items[i];
    if (source->step == SOURCE_IDLE && !pull(recording, source))
      return false;
  }
  return true;
}

bool merge_start(Recording *recording) {
  if (!start_stages(recording) || !pull_idle_sources(recording) || !clock_align(recording))
    return false;
  cover_sources(recording);
  recording->started = true;
  return true;
}

static inline __attribute__((always_inline)) bool deliver(Recording *recording, Event *event) {
  if (event->time >= recording->now) {
    recording->now = event->time;
  } else if (event->time != NO_TIME) {
    event->time = recording->now;
    recording->late++;
  }
  if (recording->start == NO_TIME) {
    cover_sources(recording);
    if (recording->start == NO_TIME)
      recording->start = event->time;
  }
  recording->dispatch.root = event;
  bool delivered = dispatch_deliver(&recording->dispatch, event) &&
                   (!recording->dispatch.emitted.events.count || dispatch_drain(recording));
  recording->dispatch.root = NULL;
  if (recording->scratch.used)
    arena_reset(&recording->scratch);
  return delivered && !error_failed(&recording->error);
}

bool merge_deliver(Recording *recording, Event *event) {
  return deliver(recording, event);
}

static Source *earliest(const Recording *recording) {
  Source *best = recording->sources.count ? recording->sources.items[0] : NULL;
  if (best && best->step != SOURCE_EVENT)
    best = NULL;
  for (size_t i = 1; i < recording->sources.count; i++) {
    Source *source = recording->sources.items[i];
    if (source->step == SOURCE_EVENT &&
        (!best || shifted(source, source->next.time) < shifted(best, best->next.time)))
      best = source;
  }
  return best;
}

static inline bool goes_on(Recording *recording, uint64_t delivered, uint64_t most) {
  if (delivered % EVENTS_BETWEEN_POLLS)
    return true;
  if (delivered >= most)
    recording->stopped = true;
  return recording_goes_on(recording);
}

static bool deliver_merged(Recording *recording, uint64_t most) {
  uint64_t delivered = 0;
  for (Source *source; (source = earliest(recording)) != NULL;) {
    int64_t time = shifted(source, source->next.time);
    if (time > recording->horizon && clock_is_live(time))
      break;
    source->next.source = source;
    if (source->pid != NO_ID)
      links_translate(&recording->links, &source->next);
    source->next.time = time;
    if (!deliver(recording, &source->next) || !pull(recording, source))
      return false;
    /* While its events waited, the file may have grown past the end that the source last saw. */
    if (source->step == SOURCE_IDLE && recording->sources.count > 1 && !pull(recording, source))
      return false;
    if (!goes_on(recording, ++delivered, most))
      break;
  }
  return true;
}

/* The usual recording is one file, whose events need no merging and no change. */
static bool is_one_plain_file(const Recording *recording) {
  const Source *only = recording->sources.count == 1 ? recording->sources.items[0] : NULL;
  return only && !only->shift && only->pid == NO_ID && recording->horizon == INT64_MAX;
}

static bool deliver_plain(Recording *recording, uint64_t most) {
  Source *source = recording->sources.items[0];
  for (uint64_t delivered = 1; source->step == SOURCE_EVENT; delivered++) {
    source->next.source = source;
    if (!deliver(recording, &source->next) || !pull(recording, source))
      return false;
    if (!goes_on(recording, delivered, most))
      break;
  }
  return true;
}

MergeState merge_run(Recording *recording, uint64_t most, int64_t until) {
  int64_t horizon = clock_horizon(recording);
  recording->horizon = until < horizon ? until : horizon;
  if (!pull_idle_sources(recording))
    return MERGE_FAILED;
  bool is_sound = is_one_plain_file(recording) ? deliver_plain(recording, most)
                                               : deliver_merged(recording, most);
  if (!is_sound)
    return MERGE_FAILED;
  if (recording->stopped)
    return MERGE_STOPPED;
  cover_sources(recording);
  for (size_t i = 0; i < recording->sources.count; i++)
    if (recording->sources.items[i]->step != SOURCE_END)
      return recording_goes_on(recording) ? MERGE_IDLE : MERGE_STOPPED;
  return MERGE_ENDED;
}

bool merge_finish(Recording *recording) {
  cover_sources(recording);
  if (!clock_check_overlap(recording))
    return false;
  /* Sources read ahead, so after a stop they know of time that no script has seen. */
  if (recording->now > recording->end || (recording->stopped && recording->now != NO_TIME))
    recording->end = recording->now;
  for (size_t i = 0; i < recording->stages.count; i++) {
    const Stage *stage = &recording->stages.items[i];
    if (stage->kind->finish && !stage->kind->finish(recording, stage->state))
      return false;
  }
  return dispatch_drain(recording);
}
