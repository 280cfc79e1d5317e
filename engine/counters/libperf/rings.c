#include "counters/rings.h"

#include <errno.h>
#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
#include <string.h>

#include "base/map.h"

struct Rings {
  EventList *list;
  Map ids; /* the kernel's, to ours */
  bool wants_tasks;
};

static int learn_ids(Rings *rings, struct perf_evsel *event, uint64_t ours) {
  int cpus = perf_cpu_map__nr(perf_evsel__cpus(event));
  int threads = perf_thread_map__nr(perf_evsel__threads(event));
  for (int i = 0; i < cpus * threads; i++) {
    struct perf_counts_values counts;
    int failure = perf_evsel__read(event, i / threads, i % threads, &counts);
    if (failure)
      return -failure;
    if (!map_put(&rings->ids, counts.id, ours))
      return ENOMEM;
  }
  return 0;
}

static int map_rings(Rings *rings, const RingPlan *plan) {
  uint64_t id = plan->first_id;
  struct perf_evsel *event;
  perf_evlist__for_each_evsel(rings->list, event) {
    int failure = learn_ids(rings, event, id++);
    if (failure)
      return failure;
    rings->wants_tasks |= perf_evsel__attr(event)->task;
    /* Else mapping makes a table of ids that libperf has no call to free. */
    perf_evsel__attr(event)->read_format = 0;
  }
  errno = ENOMEM;
  return perf_evlist__mmap(rings->list, plan->pages) < 0 ? errno : 0;
}

Rings *rings_open(const RingPlan *plan, EventRefusal *refusal) {
  *refusal = (EventRefusal){.code = ENOMEM};
  Rings *rings = calloc(1, sizeof *rings);
  if (!rings)
    return NULL;
  rings->list = events_open(plan->attrs, plan->count, false, plan->target, refusal);
  if (rings->list) {
    *refusal = (EventRefusal){.code = map_rings(rings, plan), .index = plan->count};
    if (!refusal->code)
      return rings;
  }
  rings_close(rings);
  return NULL;
}

void rings_close(Rings *rings) {
  if (!rings)
    return;
  events_close(rings->list);
  map_free(&rings->ids);
  free(rings);
}

void rings_enable(Rings *rings, bool on) {
  if (on)
    events_enable(rings->list);
  else
    events_disable(rings->list);
}

static void replace_id(const Rings *rings, uint8_t *at) {
  uint64_t id;
  memcpy(&id, at, sizeof id);
  id = map_get(&rings->ids, id);
  memcpy(at, &id, sizeof id);
}

/* A sample begins with its id and other records end with it; a record of loss has both. */
static bool take_record(const Rings *rings, const struct perf_event_header *record, Bytes *into) {
  /* The kernel sends these unasked to whoever wants mappings. */
  if (!rings->wants_tasks && (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT))
    return true;
  if (!bytes_append(into, record, record->size))
    return false;
  uint8_t *end = into->items + into->count;
  if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_LOST)
    replace_id(rings, end - record->size + sizeof *record);
  if (record->type != PERF_RECORD_SAMPLE)
    replace_id(rings, end - sizeof(uint64_t));
  return true;
}

/* Space is given back only at the end, so a busy ring cannot keep the others waiting. */
static bool drain_ring(const Rings *rings, struct perf_mmap *ring, Bytes *into) {
  if (perf_mmap__read_init(ring) < 0)
    return true;
  const void *record;
  while ((record = perf_mmap__read_event(ring)))
    if (!take_record(rings, record, into))
      return false;
  perf_mmap__consume(ring);
  perf_mmap__read_done(ring);
  return true;
}

bool rings_drain(Rings *rings, Bytes *into, size_t *fullest) {
  *fullest = 0;
  struct perf_mmap *ring;
  perf_evlist__for_each_mmap(rings->list, ring, false) {
    size_t before = into->count;
    if (!drain_ring(rings, ring, into))
      return false;
    if (into->count - before > *fullest)
      *fullest = into->count - before;
  }
  return true;
}
