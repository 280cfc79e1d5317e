#include "sources/perfdata/prefilter.h"

/* How far ahead to fetch what is read and written, in bytes. Each record's size says where the next
 * one is, so a miss of the cache would hold up all. */
enum { PREFETCH = 1024 };

/* The records being filtered, and the run of kept ones that ends so far. */
typedef struct Window {
  const uint8_t *start;
  int descriptor;
  uint64_t offset;
  PerfRun run;
  const uint8_t *run_start;
} Window;

bool perfdata_prefilter_start(PerfPrefilter *prefilter, const PerfAttrs *attrs, PerfStore *store,
                              Error *error) {
  *prefilter = (PerfPrefilter){.attrs = attrs, .store = store, .error = error, .first = INT64_MAX};
  prefilter->counts = calloc(perfdata_count_index(attrs, NULL) + 1, sizeof *prefilter->counts);
  return prefilter->counts;
}

static bool finish_run(PerfPrefilter *prefilter, Window *window, const uint8_t *end) {
  if (!window->run.count)
    return true;
  PerfRange origin = {window->descriptor,
                      window->offset + (size_t)(window->run_start - window->start),
                      (size_t)(end - window->run_start)};
  PerfSegment *segment =
      perfdata_segment_of(prefilter->store, &window->run, origin, prefilter->error);
  if (!segment)
    return false;
  *(prefilter->segments ? &prefilter->newest->next : &prefilter->segments) = segment;
  prefilter->newest = segment;
  return true;
}

static bool start_run(PerfPrefilter *prefilter, Window *window, const PerfRecord *first) {
  PerfRun *run = &window->run;
  *run = (PerfRun){.times = prefilter->times, .offsets = prefilter->offsets};
  window->run_start = first->bytes;
  run->bytes =
      perfdata_pool_reserve(&prefilter->store->pool, perfdata_run_room(1, first->size), &run->room);
  return run->bytes || error_no_memory(prefilter->error);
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
static bool keep(PerfPrefilter *prefilter, Window *window, PerfItem item, Cursor after) {
  PerfRun *run = &window->run;
  bool loss = item.record.type == PERF_RECORD_LOST;
  if (loss)
    item.time = time_of_loss(prefilter->attrs, after, item.time);
  bool goes_on =
      !loss && perfdata_run_has_room(run, &item.record) && item.time >= run->times[run->count - 1];
  if (!goes_on && !(finish_run(prefilter, window, item.record.bytes) &&
                    start_run(prefilter, window, &item.record)))
    return false;
  perfdata_run_add(run, &item, false);
  return true;
}

/* The places of a sample's values fit into a byte, so with this many bytes left they need no check.
 */
enum { MARGIN = UINT8_MAX + PERFDATA_USUAL_PAYLOAD };

/* perfdata_classify for a sample of a known event, with a time. False for any other. */
PER_RECORD bool classify_sample(const PerfAttrs *attrs, size_t id_at, uint64_t id_mask,
                                PerfItem *item) {
  uint64_t id;
  memcpy(&id, item->record.bytes + id_at, sizeof id);
  item->attr = perfdata_attr_of(attrs, id & id_mask);
  if (!item->attr)
    return false;
  PerfPlaces places = item->attr->sample;
  memcpy(&item->time, item->record.bytes + places.time, sizeof item->time);
  item->kept = item->attr->kept;
  return places.time && item->record.size >= places.size;
}

static inline bool is_switch(const PerfRecord *record) {
  return (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
         record->size >= RECORD_HEADER_SIZE;
}

/* Nearly every record is a sample or a switch that is no earlier than the one before, which was at
 * `time`. This takes such records, and returns the first that is of another kind. */
static __attribute__((noinline)) const uint8_t *sift(PerfPrefilter *prefilter, PerfRun *kept,
                                                     Cursor records, int64_t time) {
  const PerfAttrs *attrs = prefilter->attrs;
  _Atomic uint64_t *counts = prefilter->counts;
  size_t id_at = attrs->first->sample.id;
  uint64_t id_mask = attrs->by_ids ? UINT64_MAX : 0;
  PerfRun run = *kept;
  while (cursor_left(&records) > MARGIN) {
    PerfItem item = {.record = perfdata_record_at(records.at, HOST_IS_BIG_ENDIAN)};
    if (item.record.size > cursor_left(&records))
      break;
    bool is_sample = item.record.type == PERF_RECORD_SAMPLE;
    bool is_usual = __builtin_expect(is_sample, 1)
                        ? classify_sample(attrs, id_at, id_mask, &item)
                        : is_switch(&item.record) && perfdata_classify(attrs, &item);
    if (!is_usual || item.time < time)
      break;
    __builtin_prefetch(records.at + PREFETCH);
    __builtin_prefetch(records.at + PREFETCH + CACHE_LINE);
    if (item.kept) {
      if (!perfdata_run_has_room(&run, &item.record))
        break;
      __builtin_prefetch(run.bytes + run.size + PREFETCH);
      __builtin_prefetch(run.bytes + run.size + PREFETCH + CACHE_LINE);
      perfdata_run_add(&run, &item, true);
    }
    count(&counts[is_sample ? perfdata_count_index(attrs, item.attr) : item.record.type]);
    time = item.time;
    records.at += item.record.size;
  }
  *kept = run;
  if (time > prefilter->last)
    prefilter->last = time;
  return records.at;
}

static bool may_sift_after(const PerfRun *run, const PerfItem *item) {
  return item->time && item->record.big_endian == HOST_IS_BIG_ENDIAN &&
         (!run->count || item->time >= run->times[run->count - 1]);
}

bool perfdata_prefilter(PerfPrefilter *prefilter, Cursor *records, const PerfInput *origin) {
  const PerfAttrs *attrs = prefilter->attrs;
  Window window = {.start = records->at,
                   .descriptor = origin ? origin->descriptor : PERFDATA_NO_DESCRIPTOR,
                   .offset = origin ? origin->offset : 0};
  PerfItem item;
  while (perfdata_peek_record(*records, &item.record) == RECORD_WHOLE) {
    uint32_t type = item.record.type;
    if (type >= RECORD_KERNEL_TYPES && type != RECORD_BUILD_ID)
      break;
    if (!perfdata_classify(attrs, &item))
      return error_set(prefilter->error, GCM_BAD_INPUT,
                       "a record of type %u is too short at %u bytes; the file is damaged", type,
                       item.record.size);
    records->at += item.record.size;
    if (type < RECORD_KERNEL_TYPES)
      count(&prefilter->counts[type == PERF_RECORD_SAMPLE ? perfdata_count_index(attrs, item.attr)
                                                          : type]);
    if (item.time < prefilter->first && item.time)
      prefilter->first = item.time;
    if (item.time > prefilter->last)
      prefilter->last = item.time;
    if (item.kept && !keep(prefilter, &window, item, *records))
      return false;
    if (may_sift_after(&window.run, &item))
      records->at = sift(prefilter, &window.run, *records, item.time);
  }
  return finish_run(prefilter, &window, records->at);
}

void perfdata_prefilter_free(PerfPrefilter *prefilter) {
  perfdata_segments_free(prefilter->store, prefilter->segments);
  free(prefilter->counts);
}
