#include "sources/perfdata/sift.h"

/* The segment that is being gathered from a window. */
typedef struct Run {
  const uint8_t *start; /* of its first record; NULL before that */
  const uint8_t *end;
  size_t staged;
  int64_t first;
  int64_t last;
  bool in_file;
} Run;

typedef struct Window {
  const uint8_t *start;
  int descriptor;
  uint64_t offset;
  Run run;
} Window;

bool perfdata_sifter_start(PerfSifter *sifter, const PerfAttrs *attrs, PerfStore *store,
                           Error *error) {
  *sifter = (PerfSifter){.attrs = attrs, .store = store, .error = error, .first = INT64_MAX};
  sifter->counts = calloc(perfdata_count_index(attrs, NULL) + 1, sizeof *sifter->counts);
  sifter->staging = malloc(PERFDATA_WINDOW);
  return sifter->counts && sifter->staging;
}

static bool finish_run(PerfSifter *sifter, const Window *window) {
  Run run = window->run;
  PerfStore *store = sifter->store;
  PerfSegment *segment;
  if (!run.start)
    return true;
  if (run.in_file)
    segment = perfdata_segment_in_file(store, window->descriptor,
                                       window->offset + (size_t)(run.start - window->start),
                                       (size_t)(run.end - run.start), sifter->error);
  else if (window->descriptor != PERFDATA_NO_DESCRIPTOR || perfdata_store_has_room(store))
    segment = perfdata_segment_copy(store, sifter->staging, run.staged, sifter->error);
  else
    segment = perfdata_segment_spill(store, sifter->staging, run.staged, sifter->error);
  if (!segment)
    return false;
  segment->time = run.first;
  *(sifter->segments ? &sifter->newest->next : &sifter->segments) = segment;
  sifter->newest = segment;
  return true;
}

static bool begin_run(PerfSifter *sifter, Window *window, const uint8_t *start, int64_t time) {
  if (!finish_run(sifter, window))
    return false;
  bool rereadable = window->descriptor != PERFDATA_NO_DESCRIPTOR;
  window->run = (Run){.start = start,
                      .first = time,
                      .in_file = rereadable && !perfdata_store_has_room(sifter->store)};
  return true;
}

/* The kernel stamps a LOST record later than the first record after the gap, which it precedes. */
static int64_t time_of_loss(const PerfAttrs *attrs, Cursor after, int64_t stamp) {
  PerfItem next;
  bool known =
      perfdata_peek_record(after, &next.record) == RECORD_WHOLE && perfdata_classify(attrs, &next);
  return known && next.time && next.time < stamp ? next.time : stamp;
}

static inline void count(_Atomic uint64_t *counter) {
  uint64_t so_far = atomic_load_explicit(counter, memory_order_relaxed);
  atomic_store_explicit(counter, so_far + 1, memory_order_relaxed);
}

/* A LOST record begins a segment, as only the first record of one can be given a time. */
PER_RECORD bool keep(PerfSifter *sifter, Window *window, const PerfItem *item, Cursor after) {
  Run *run = &window->run;
  int64_t time = item->time;
  bool loss = item->record.type == PERF_RECORD_LOST;
  if (__builtin_expect(!run->start || time < run->last || loss, 0)) {
    time = loss ? time_of_loss(sifter->attrs, after, time) : time;
    if (!begin_run(sifter, window, item->record.bytes, time))
      return false;
  }
  run->end = after.at;
  run->last = time;
  if (!run->in_file) {
    memcpy(sifter->staging + run->staged, item->record.bytes, item->record.size);
    run->staged += item->record.size;
  }
  return true;
}

PER_RECORD bool sift(PerfSifter *sifter, Cursor *records, Window *window, bool big_endian) {
  const PerfAttrs *attrs = sifter->attrs;
  Cursor at = {records->at, records->end, big_endian, false};
  PerfItem item;
  while (perfdata_peek_record(at, &item.record) == RECORD_WHOLE) {
    uint32_t type = item.record.type;
    if (type >= RECORD_KERNEL_TYPES && type != RECORD_BUILD_ID)
      break;
    if (!perfdata_classify(attrs, &item)) {
      records->at = at.at;
      return error_set(sifter->error, GCM_BAD_INPUT,
                       "a record of type %u is too short at %u bytes; the file is damaged", type,
                       item.record.size);
    }
    at.at += item.record.size;
    if (type < RECORD_KERNEL_TYPES)
      count(&sifter->counts[type == PERF_RECORD_SAMPLE ? perfdata_count_index(attrs, item.attr)
                                                       : type]);
    if (item.time < sifter->first && item.time)
      sifter->first = item.time;
    if (item.time > sifter->last)
      sifter->last = item.time;
    if (item.kept && !keep(sifter, window, &item, at))
      return false;
  }
  records->at = at.at;
  return finish_run(sifter, window);
}

bool perfdata_sift(PerfSifter *sifter, Cursor *records, const PerfInput *origin) {
  Window window = {.start = records->at,
                   .descriptor = origin ? origin->descriptor : PERFDATA_NO_DESCRIPTOR,
                   .offset = origin ? origin->offset : 0};
  return records->big_endian ? sift(sifter, records, &window, true)
                             : sift(sifter, records, &window, false);
}

void perfdata_sifter_free(PerfSifter *sifter) {
  perfdata_segments_free(sifter->store, sifter->segments);
  free(sifter->counts);
  free(sifter->staging);
}
