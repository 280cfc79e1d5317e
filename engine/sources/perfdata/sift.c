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
} Window;

bool perfdata_sifter_start(PerfSifter *sifter, const PerfAttrs *attrs, PerfStore *store,
                           Error *error) {
  *sifter = (PerfSifter){.attrs = attrs, .store = store, .error = error, .first = INT64_MAX};
  sifter->counts = calloc(perfdata_count_index(attrs, NULL) + 1, sizeof *sifter->counts);
  sifter->staging = malloc(PERFDATA_WINDOW);
  return sifter->counts && sifter->staging;
}

static bool finish_run(PerfSifter *sifter, Run run, const Window *window) {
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

/* The kernel stamps a LOST record later than the first record after the gap, which it precedes. */
static int64_t time_of_loss(const PerfAttrs *attrs, Cursor after, int64_t stamp) {
  PerfItem next;
  bool known =
      perfdata_peek_record(after, &next.record) == RECORD_WHOLE && perfdata_classify(attrs, &next);
  return known && next.time && next.time < stamp ? next.time : stamp;
}

PER_RECORD void count(PerfSifter *sifter, const PerfItem *item) {
  uint32_t type = item->record.type;
  if (type >= RECORD_KERNEL_TYPES)
    return;
  _Atomic uint64_t *counter =
      &sifter->counts[type == PERF_RECORD_SAMPLE ? perfdata_count_index(sifter->attrs, item->attr)
                                                 : type];
  atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                        memory_order_relaxed);
  if (item->time && item->time < sifter->first)
    sifter->first = item->time;
  if (item->time > sifter->last)
    sifter->last = item->time;
}

PER_RECORD bool sift(PerfSifter *sifter, Cursor *records, const PerfInput *origin,
                     bool big_endian) {
  Window window = {records->at, origin ? origin->descriptor : PERFDATA_NO_DESCRIPTOR,
                   origin ? origin->offset : 0};
  const PerfAttrs *attrs = sifter->attrs;
  Cursor at = {records->at, records->end, big_endian, false};
  Run run = {0};
  PerfItem item;
  while (perfdata_peek_record(at, &item.record) == RECORD_WHOLE &&
         (item.record.type < RECORD_KERNEL_TYPES || item.record.type == RECORD_BUILD_ID)) {
    if (!perfdata_classify(attrs, &item)) {
      records->at = at.at;
      return error_set(sifter->error, GCM_BAD_INPUT,
                       "a record of type %u is too short at %u bytes; the file is damaged",
                       item.record.type, item.record.size);
    }
    cursor_skip(&at, item.record.size);
    count(sifter, &item);
    if (!item.kept)
      continue;
    /* A LOST record begins a segment, as only the first record of one can be given a time. */
    bool loss = item.record.type == PERF_RECORD_LOST;
    if (!run.start || item.time < run.last || loss) {
      if (!finish_run(sifter, run, &window))
        return false;
      item.time = loss ? time_of_loss(attrs, at, item.time) : item.time;
      run = (Run){.start = item.record.bytes,
                  .first = item.time,
                  .in_file = window.descriptor != PERFDATA_NO_DESCRIPTOR &&
                             !perfdata_store_has_room(sifter->store)};
    }
    run.end = at.at;
    run.last = item.time;
    if (!run.in_file) {
      memcpy(sifter->staging + run.staged, item.record.bytes, item.record.size);
      run.staged += item.record.size;
    }
  }
  records->at = at.at;
  return finish_run(sifter, run, &window);
}

bool perfdata_sift(PerfSifter *sifter, Cursor *records, const PerfInput *origin) {
  return records->big_endian ? sift(sifter, records, origin, true)
                             : sift(sifter, records, origin, false);
}

void perfdata_sifter_free(PerfSifter *sifter) {
  perfdata_segments_free(sifter->store, sifter->segments);
  free(sifter->counts);
  free(sifter->staging);
}
