#include "sources/perfdata/segments.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/temporary.h"
#include "sources/perfdata/input.h"

static bool write_spill(PerfStore *store, const uint8_t *bytes, size_t size) {
  if (!store->spills)
    store->spills = (store->spill = temporary_open()) >= 0;
  store->spill_size += size;
  return store->spills && temporary_append(store->spill, bytes, size);
}

static bool place(PerfStore *store, PerfSegment *segment, const PerfRun *run, PerfRange origin,
                  Error *error) {
  segment->size = (uint32_t)perfdata_run_seal(run);
  if (perfdata_store_has_room(store, 0)) {
    segment->bytes = run->bytes;
    segment->block = perfdata_pool_take(&store->pool, segment->size);
    return true;
  }
  if (origin.descriptor != PERFDATA_NO_DESCRIPTOR) {
    segment->descriptor = origin.descriptor;
    segment->offset = origin.offset;
    segment->size = (uint32_t)origin.size;
    return true;
  }
  segment->offset = store->spill_size;
  if (!write_spill(store, run->bytes, segment->size))
    return error_set(error, GCM_BAD_INPUT,
                     "cannot write the temporary file that puts its records in order: %s; point "
                     "TMPDIR at a directory with room",
                     strerror(errno));
  segment->descriptor = store->spill;
  segment->spilled = true;
  return true;
}

PerfSegment *perfdata_segment_of(PerfStore *store, const PerfRun *run, PerfRange origin,
                                 Error *error) {
  if (store->segments >= PERFDATA_SEGMENT_LIMIT) {
    error_set(error, GCM_BAD_INPUT,
              "its records are out of order in more places at once than the limit of %d",
              PERFDATA_SEGMENT_LIMIT);
    return NULL;
  }
  PerfSegment *segment = malloc(sizeof *segment);
  if (!segment) {
    error_no_memory(error);
    return NULL;
  }
  *segment = (PerfSegment){.time = run->times[0], .count = (uint32_t)run->count};
  store->segments++;
  if (place(store, segment, run, origin, error))
    return segment;
  perfdata_segments_free(store, segment);
  return NULL;
}

/* The bytes that were read again also hold the records that are not kept. */
static bool pack_again(PerfSegment *segment, const PerfAttrs *attrs, Error *error) {
  int64_t times[PERFDATA_RUN_LIMIT];
  uint32_t offsets[PERFDATA_RUN_LIMIT];
  PerfRun run = {.times = times, .offsets = offsets};
  run.bytes = malloc(perfdata_run_room(segment->count, segment->size));
  if (!run.bytes)
    return error_no_memory(error);
  Cursor rest = cursor_over(segment->bytes, segment->size, attrs->big_endian);
  PerfItem item;
  while (run.count < segment->count && perfdata_peek_record(rest, &item.record) == RECORD_WHOLE) {
    rest.at += item.record.size;
    if (perfdata_classify(attrs, &item) && item.kept)
      perfdata_run_add(&run, &item, false);
  }
  free(segment->bytes);
  segment->size = (uint32_t)perfdata_run_seal(&run);
  uint8_t *shortened = run.count ? realloc(run.bytes, segment->size) : NULL;
  segment->bytes = shortened ? shortened : run.bytes;
  return run.count == segment->count ||
         error_set(error, GCM_BAD_INPUT, "the file changed while it was read");
}

bool perfdata_segment_load(PerfSegment *segment, const PerfAttrs *attrs, Error *error) {
  if (!(segment->bytes = malloc(segment->size)))
    return error_no_memory(error);
  int64_t got =
      perfdata_read_at(segment->descriptor, segment->offset, segment->bytes, segment->size);
  if (got != segment->size)
    return error_set(error, GCM_BAD_INPUT, "%s",
                     got < 0 ? strerror(errno) : "the file shrank while it was read");
  if (!segment->spilled)
    return pack_again(segment, attrs, error);
  /* Where the file system cannot do this, the space comes back at the end. */
  fallocate(segment->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)segment->offset,
            segment->size);
  return true;
}

void perfdata_segments_free(PerfStore *store, PerfSegment *segment) {
  while (segment) {
    PerfSegment *next = segment->next;
    store->segments--;
    if (segment->block)
      perfdata_pool_give_back(&store->pool, segment->block);
    else
      free(segment->bytes);
    free(segment);
    segment = next;
  }
}

void perfdata_store_close(PerfStore *store) {
  if (store->spills)
    close(store->spill);
  perfdata_pool_free(&store->pool);
}
