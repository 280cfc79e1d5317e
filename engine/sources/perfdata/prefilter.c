#include "sources/perfdata/prefilter.h"

/* The records being filtered, and the run of kept ones in time order that ends so far. */
typedef struct Window {
  const uint8_t *start;
  int descriptor;
  uint64_t offset;
  size_t pieces;
  int64_t first;
  int64_t last;
} Window;

bool perfdata_prefilter_start(PerfPrefilter *prefilter, const PerfAttrs *attrs, PerfStore *store,
                              Error *error) {
  *prefilter = (PerfPrefilter){.attrs = attrs, .store = store, .error = error, .first = INT64_MAX};
  prefilter->counts = calloc(perfdata_count_index(attrs, NULL) + 1, sizeof *prefilter->counts);
  prefilter->pieces =
      malloc((PERFDATA_WINDOW / RECORD_HEADER_SIZE + 1) * sizeof *prefilter->pieces);
  return prefilter->counts && prefilter->pieces;
}

static PerfSegment *gather(PerfPrefilter *prefilter, const Window *window) {
  const PerfPiece *end = prefilter->pieces + window->pieces;
  size_t size = 0;
  for (const PerfPiece *piece = prefilter->pieces; piece < end; piece++)
    size += piece->size;
  PerfSegment *segment = perfdata_segment_in_memory(prefilter->store, size, prefilter->error);
  if (!segment)
    return NULL;
  uint8_t *into = segment->bytes;
  for (const PerfPiece *piece = prefilter->pieces; piece < end; into += piece++->size)
    memcpy(into, window->start + piece->offset, piece->size);
  return segment;
}

static bool finish_run(PerfPrefilter *prefilter, Window *window) {
  if (!window->pieces)
    return true;
  PerfStore *store = prefilter->store;
  PerfPiece first = prefilter->pieces[0], last = prefilter->pieces[window->pieces - 1];
  bool fits = perfdata_store_has_room(store, 0);
  bool copied = fits || window->descriptor == PERFDATA_NO_DESCRIPTOR;
  PerfSegment *segment =
      copied ? gather(prefilter, window)
             : perfdata_segment_in_file(store, window->descriptor, window->offset + first.offset,
                                        last.offset + last.size - first.offset, prefilter->error);
  if (!segment)
    return false;
  segment->time = window->first;
  *(prefilter->segments ? &prefilter->newest->next : &prefilter->segments) = segment;
  prefilter->newest = segment;
  window->pieces = 0;
  return fits || !copied || perfdata_segment_spill(store, segment, prefilter->error);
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
static bool keep(PerfPrefilter *prefilter, Window *window, const PerfItem *item, Cursor after) {
  bool loss = item->record.type == PERF_RECORD_LOST;
  int64_t time = loss ? time_of_loss(prefilter->attrs, after, item->time) : item->time;
  if (!window->pieces || time < window->last || loss) {
    if (!finish_run(prefilter, window))
      return false;
    window->first = time;
  }
  window->last = time;
  prefilter->pieces[window->pieces++] =
      (PerfPiece){(uint32_t)(item->record.bytes - window->start), item->record.size};
  return true;
}

/* Nearly every record is a sample that lets the run go on. Whether it is kept cannot be predicted,
 * so that takes no branch. */
PER_RECORD const uint8_t *filter_samples(PerfPrefilter *prefilter, Window *window, Cursor at) {
  const PerfAttrs *attrs = prefilter->attrs;
  _Atomic uint64_t *counts = prefilter->counts;
  PerfPiece *piece = prefilter->pieces + window->pieces;
  int64_t run_last = window->last, last = prefilter->last;
  PerfItem item;
  while (perfdata_peek_record(at, &item.record) == RECORD_WHOLE &&
         item.record.type == PERF_RECORD_SAMPLE && perfdata_classify(attrs, &item) && item.attr &&
         item.time >= run_last) {
    count(&counts[perfdata_count_index(attrs, item.attr)]);
    *piece = (PerfPiece){(uint32_t)(at.at - window->start), item.record.size};
    piece += item.kept;
    run_last ^= (run_last ^ item.time) & -(int64_t)item.kept;
    last = item.time > last ? item.time : last;
    at.at += item.record.size;
  }
  window->pieces = (size_t)(piece - prefilter->pieces);
  window->last = run_last;
  prefilter->last = last;
  return at.at;
}

PER_RECORD bool filter_records(PerfPrefilter *prefilter, Cursor *records, Window *window,
                               bool big_endian) {
  const PerfAttrs *attrs = prefilter->attrs;
  Cursor at = {records->at, records->end, big_endian, false};
  PerfItem item;
  while (perfdata_peek_record(at, &item.record) == RECORD_WHOLE) {
    uint32_t type = item.record.type;
    if (type >= RECORD_KERNEL_TYPES && type != RECORD_BUILD_ID)
      break;
    if (!perfdata_classify(attrs, &item)) {
      records->at = at.at;
      return error_set(prefilter->error, GCM_BAD_INPUT,
                       "a record of type %u is too short at %u bytes; the file is damaged", type,
                       item.record.size);
    }
    at.at += item.record.size;
    if (type < RECORD_KERNEL_TYPES)
      count(&prefilter->counts[type == PERF_RECORD_SAMPLE ? perfdata_count_index(attrs, item.attr)
                                                          : type]);
    if (item.time < prefilter->first && item.time)
      prefilter->first = item.time;
    if (item.time > prefilter->last)
      prefilter->last = item.time;
    if (item.kept && !keep(prefilter, window, &item, at))
      return false;
    if (window->pieces && window->last >= prefilter->first)
      at.at = filter_samples(prefilter, window, at);
  }
  records->at = at.at;
  return finish_run(prefilter, window);
}

bool perfdata_prefilter(PerfPrefilter *prefilter, Cursor *records, const PerfInput *origin) {
  Window window = {.start = records->at,
                   .descriptor = origin ? origin->descriptor : PERFDATA_NO_DESCRIPTOR,
                   .offset = origin ? origin->offset : 0};
  return records->big_endian ? filter_records(prefilter, records, &window, true)
                             : filter_records(prefilter, records, &window, false);
}

void perfdata_prefilter_free(PerfPrefilter *prefilter) {
  perfdata_segments_free(prefilter->store, prefilter->segments);
  free(prefilter->counts);
  free(prefilter->pieces);
}
