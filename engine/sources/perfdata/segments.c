#include "sources/perfdata/segments.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/temporary.h"
#include "sources/perfdata/input.h"

PerfSegment *perfdata_segment_in_file(PerfStore *store, int descriptor, uint64_t offset,
                                      size_t size, Error *error) {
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
  *segment = (PerfSegment){.size = (uint32_t)size, .descriptor = descriptor, .offset = offset};
  store->segments++;
  return segment;
}

PerfSegment *perfdata_segment_in_memory(PerfStore *store, size_t size, Error *error) {
  PerfSegment *segment = perfdata_segment_in_file(store, PERFDATA_NO_DESCRIPTOR, 0, size, error);
  if (!segment || (segment->bytes = perfdata_pool_take(&store->pool, size, &segment->block)))
    return segment;
  perfdata_segments_free(store, segment);
  error_no_memory(error);
  return NULL;
}

static void drop_bytes(PerfStore *store, PerfSegment *segment) {
  if (segment->block)
    perfdata_pool_give_back(&store->pool, segment->block);
  else
    free(segment->bytes);
  segment->bytes = NULL;
  segment->block = NULL;
}

static bool write_spill(PerfStore *store, const uint8_t *bytes, size_t size) {
  if (!store->spills)
    store->spills = (store->spill = temporary_open()) >= 0;
  store->spill_size += size;
  return store->spills && temporary_append(store->spill, bytes, size);
}

bool perfdata_segment_spill(PerfStore *store, PerfSegment *segment, Error *error) {
  segment->offset = store->spill_size;
  if (!write_spill(store, segment->bytes, segment->size))
    return error_set(error, GCM_BAD_INPUT,
                     "cannot write the temporary file that puts its records in order: %s; point "
                     "TMPDIR at a directory with room",
                     strerror(errno));
  drop_bytes(store, segment);
  segment->descriptor = store->spill;
  segment->spilled = true;
  return true;
}

bool perfdata_segment_load(PerfSegment *segment, Error *error) {
  if (!(segment->bytes = malloc(segment->size)))
    return error_no_memory(error);
  int64_t got =
      perfdata_read_at(segment->descriptor, segment->offset, segment->bytes, segment->size);
  if (got != segment->size)
    return error_set(error, GCM_BAD_INPUT, "%s",
                     got < 0 ? strerror(errno) : "the file shrank while it was read");
  /* Where the file system cannot do this, the space comes back at the end. */
  if (segment->spilled)
    fallocate(segment->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              (off_t)segment->offset, segment->size);
  return true;
}

void perfdata_segments_free(PerfStore *store, PerfSegment *segment) {
  while (segment) {
    PerfSegment *next = segment->next;
    store->segments--;
    drop_bytes(store, segment);
    free(segment);
    segment = next;
  }
}

void perfdata_store_close(PerfStore *store) {
  if (store->spills)
    close(store->spill);
  perfdata_pool_free(&store->pool);
}
