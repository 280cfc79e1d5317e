#include "sources/perfdata/sift.h"

/* The records being sifted, and the run of kept ones in time order that ends so far. */
typedef struct Window {
  const uint8_t *start;
  int descriptor;
  uint64_t offset;
  size_t pieces;
  int64_t first;
  int64_t last;
} Window;

bool perfdata_sifter_start(PerfSifter *sifter, const PerfAttrs *attrs, PerfStore *store,
                           Error *error) {
  *sifter = (PerfSifter){.attrs = attrs, .store = store, .error = error, .first = INT64_MAX};
  sifter->counts = calloc(perfdata_count_index(attrs, NULL) + 1, sizeof *sifter->counts);
  sifter->pieces = malloc((PERFDATA_WINDOW / RECORD_HEADER_SIZE + 1) * sizeof *sifter->pieces);
  return sifter->counts && sifter->pieces;
}

static PerfSegment *gather(PerfSifter *sifter, const Window *window) {
  const PerfPiece *end = sifter->pieces + window->pieces;
  size_t size = 0;
  for (const PerfPiece *piece = sifter->pieces; piece < end; piece++)
    size += piece->size;
  PerfSegment *segment = perfdata_segment_in_memory(sifter->store, size, sifter->error);
  if (!segment)
    return NULL;
  uint8_t *into = segment->bytes;
  for (const PerfPiece *piece = sifter->pieces; piece < end; into += piece++->size)
    memcpy(into, window->start + piece->offset, piece->size);
  return segment;
}

static bool finish_run(PerfSifter *sifter, Window *window) {
  if (!window->pieces)
    return true;
  PerfStore *store = sifter->store;
  PerfPiece first = sifter->pieces[0], last = sifter->pieces[window->pieces - 1];
  bool fits = perfdata_store_has_room(store, 0);
  bool copied = fits || window->descriptor == PERFDATA_NO_DESCRIPTOR;
  PerfSegment *segment =
      copied ? gather(sifter, window)
             : perfdata_segment_in_file(store, window->descriptor, window->offset + first.offset,
                                        last.offset + last.size - first.offset, sifter->error);
  if (!segment)
    return false;
  segment->time = window->first;
  *(sifter->segments ? &sifter->newest->next : &sifter->segments) = segment;
  sifter->newest = segment;
  window->pieces = 0;
  return fits || !copied || perfdata_segment_spill(store, segment, sifter->error);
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
static bool keep(PerfSifter *sifter, Window *window, const PerfItem *item, Cursor after) {
  bool loss = item->record.type == PERF_RECORD_LOST;
  int64_t time = loss ? time_of_loss(sifter->attrs, after, item->time) : item->time;
  if (!window->pieces || time < window->last || loss) {
    if (!finish_run(sifter, window))
      return false;
    window->first = time;
  }
  window->last = time;
  sifter->pieces[window->pieces++] =
      (PerfPiece){(uint32_t)(item->record.bytes - window->start), item->record.size};
  return true;
}

/* Nearly every record is a sample that lets the run go on. Whether it is kept cannot be predicted,
 * so that takes no branch. */
PER_RECORD const uint8_t *sift_usual(PerfSifter *sifter, Window *window, Cursor at) {
  const PerfAttrs *attrs = sifter->attrs;
  _Atomic uint64_t *counts = sifter->counts;
  PerfPiece *piece = sifter->pieces + window->pieces;
  int64_t run_last = window->last, last = sifter->last;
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
  window->pieces = (size_t)(piece - sifter->pieces);
  window->last = run_last;
  sifter->last = last;
  return at.at;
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
    if (window->pieces && window->last >= sifter->first)
      at.at = sift_usual(sifter, window, at);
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
  free(sifter->pieces);
}
