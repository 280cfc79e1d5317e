#include "sources/perfdata/stream.h"

#include <string.h>

/* Progress is shown, and Ctrl-C heard, between batches. */
enum { STRETCHES_PER_BATCH = 32 };

/* Returns false with the order's error set. */
static bool order_stretch(PerfStream *stream) {
  PerfStretch *stretch = &stream->stretch;
  *stretch = stream->ordered < stream->scanned
                 ? stream->waiting[stream->ordered++ % PERFDATA_STRETCHES]
                 : perfdata_scan(&stream->scanner);
  /* Nothing goes out before the start is known, unless the records have no times at all. */
  if (stream->start == NO_TIME && stretch->settled >= stretch->first && stretch->progress.last)
    stream->start = stretch->first;
  if (stream->start != NO_TIME || stretch->state == SCAN_END ||
      !stream->order.attrs->first->sample.time)
    stream->order.settled = stretch->settled;
  return perfdata_order_add(&stream->order, stretch->segments);
}

/* A second thread gathers small rounds, so that the two seldom wake each other. */
static PerfScanState take_entries(PerfStream *stream, PerfBatch *batch) {
  for (size_t stretches = 0; stream->stretch.state != SCAN_FAILED; stretches++) {
    if (!perfdata_order_take(&stream->order, &batch->records))
      break;
    if (perfdata_ordered_is_full(&batch->records))
      return SCAN_MORE;
    PerfScanState state = stream->stretch.state;
    if (state == SCAN_IDLE)
      stream->stretch.state = SCAN_MORE;
    if (state != SCAN_MORE || stretches == STRETCHES_PER_BATCH ||
        (batch->records.count && !stream->threaded))
      return state;
    if (!order_stretch(stream))
      break;
  }
  return SCAN_FAILED;
}

static bool fill(void *context, size_t slot) {
  PerfStream *stream = context;
  PerfBatch *batch = &stream->batches[slot];
  perfdata_segments_free(&stream->store, batch->records.spent);
  batch->records = (PerfOrdered){.entries = batch->records.entries};
  batch->state = take_entries(stream, batch);
  batch->error = error_failed(&stream->order.error) ? &stream->order.error : &stream->scanner.error;
  batch->start = stream->start;
  batch->progress = stream->stretch.progress;
  return batch->state == SCAN_MORE;
}

/* Past the memory budget a record would have to be read twice, so that waits until it is needed. */
static bool scan_ahead(void *context) {
  PerfStream *stream = context;
  const PerfStretch *latest = stream->ordered < stream->scanned
                                  ? &stream->waiting[(stream->scanned - 1) % PERFDATA_STRETCHES]
                                  : &stream->stretch;
  if (latest->state != SCAN_MORE || stream->scanned - stream->ordered == PERFDATA_STRETCHES ||
      !perfdata_store_has_room(&stream->store, PERFDATA_STRETCH_SIZE) ||
      stream->store.segments >= PERFDATA_SEGMENT_LIMIT / 2)
    return false;
  stream->waiting[stream->scanned++ % PERFDATA_STRETCHES] = perfdata_scan(&stream->scanner);
  return true;
}

bool perfdata_stream_start(PerfStream *stream, const PerfAttrs *attrs, bool threaded) {
  stream->order = (PerfOrder){.attrs = attrs, .store = &stream->store, .settled = -1};
  stream->start = NO_TIME;
  stream->scanner.big_endian = attrs->big_endian;
  for (size_t i = 0; i < (threaded ? PERFDATA_BATCHES : 1); i++)
    if (!(stream->batches[i].records.entries = malloc(PERFDATA_BATCH_ENTRIES * sizeof(PerfEntry))))
      return false;
  if (!perfdata_prefilter_start(&stream->scanner.prefilter, attrs, &stream->store,
                                &stream->scanner.error))
    return false;
  stream->ring = (ReadAhead){
      .slots = PERFDATA_BATCHES, .context = stream, .fill = fill, .prepare = scan_ahead};
  stream->threaded = threaded;
  if (threaded && !read_ahead_start(&stream->ring))
    stream->threaded = false;
  return true;
}

const PerfBatch *perfdata_stream_next(PerfStream *stream) {
  if (stream->threaded)
    return &stream->batches[read_ahead_take(&stream->ring)];
  fill(stream, 0);
  return &stream->batches[0];
}

void perfdata_stream_free(PerfStream *stream) {
  read_ahead_stop(&stream->ring);
  for (size_t i = 0; i < PERFDATA_BATCHES; i++) {
    perfdata_segments_free(&stream->store, stream->batches[i].records.spent);
    free(stream->batches[i].records.entries);
  }
  while (stream->ordered < stream->scanned)
    perfdata_segments_free(&stream->store,
                           stream->waiting[stream->ordered++ % PERFDATA_STRETCHES].segments);
  perfdata_order_free(&stream->order);
  perfdata_scanner_free(&stream->scanner);
  perfdata_store_close(&stream->store);
  memset(stream, 0, sizeof *stream);
}
