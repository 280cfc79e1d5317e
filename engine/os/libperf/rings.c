#include "os/rings.h"

#include <errno.h>
#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/map.h"

enum { FORMAT_LOST = 1 << 4 };

/* Of a record that wraps around, libperf 6.1 copies only the first 4 KiB, which a deep stack
 * exceeds. So records are copied from the ring itself, which begins with the first one. */
typedef struct Ring {
  struct perf_mmap *map;
  const uint8_t *start;
  size_t offset; /* of the next record */
} Ring;

struct Rings {
  EventList *list;
  ARRAY(Ring) each;
  size_t ring_size;
  Map ids; /* the kernel's, to ours */
  bool wants_tasks;
};

/* An event is open once for each CPU and thread. */
static int count_copies(struct perf_evsel *event) {
  return perf_cpu_map__nr(perf_evsel__cpus(event)) *
         perf_thread_map__nr(perf_evsel__threads(event));
}

static int read_copy(struct perf_evsel *event, int copy, struct perf_counts_values *counts) {
  int threads = perf_thread_map__nr(perf_evsel__threads(event));
  return -perf_evsel__read(event, copy / threads, copy % threads, counts);
}

static int learn_ids(Rings *rings, struct perf_evsel *event, uint64_t ours) {
  for (int copy = 0; copy < count_copies(event); copy++) {
    struct perf_counts_values counts;
    int failure = read_copy(event, copy, &counts);
    if (failure)
      return failure;
    if (!map_put(&rings->ids, counts.id, ours))
      return ENOMEM;
  }
  return 0;
}

typedef struct Filtering {
  const Rings *rings;
  const RingPlan *plan;
} Filtering;

static int set_filter(int descriptor, uint64_t id, void *context) {
  const Filtering *filtering = context;
  uint64_t ours = map_get(&filtering->rings->ids, id);
  const char *filter = ours ? filtering->plan->filters[ours - filtering->plan->first_id] : NULL;
  return filter && ioctl(descriptor, PERF_EVENT_IOC_SET_FILTER, filter) < 0 ? errno : 0;
}

static int set_filters(const Rings *rings, const RingPlan *plan) {
  for (size_t i = 0; plan->filters && i < plan->count; i++)
    if (plan->filters[i])
      return events_each_descriptor(set_filter, &(Filtering){rings, plan});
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
  int failure = set_filters(rings, plan);
  if (failure)
    return failure;
  errno = ENOMEM;
  if (perf_evlist__mmap(rings->list, plan->pages) < 0)
    return errno;
  perf_evlist__for_each_evsel(rings->list, event) {
    perf_evsel__attr(event)->read_format = plan->attrs[0].read_format;
  }
  rings->ring_size = (size_t)plan->pages * (size_t)sysconf(_SC_PAGESIZE);
  struct perf_mmap *map;
  perf_evlist__for_each_mmap(rings->list, map, false) {
    if (!array_push(&rings->each, (Ring){.map = map}))
      return ENOMEM;
  }
  return 0;
}

static EventList *open_reading(const RingPlan *plan, uint64_t format, EventRefusal *refusal) {
  for (size_t i = 0; i < plan->count; i++)
    plan->attrs[i].read_format = format;
  return events_open(plan->attrs, plan->count, false, plan->target, refusal);
}

Rings *rings_open(const RingPlan *plan, EventRefusal *refusal) {
  *refusal = (EventRefusal){.code = ENOMEM};
  Rings *rings = calloc(1, sizeof *rings);
  if (!rings)
    return NULL;
  uint64_t format = PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_RUNNING;
  rings->list = open_reading(plan, format | FORMAT_LOST, refusal);
  if (!rings->list && refusal->code == EINVAL)
    rings->list = open_reading(plan, format, refusal);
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
  array_free(&rings->each);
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
static bool take_record(const Rings *rings, Ring *ring, const struct perf_event_header *record,
                        Bytes *into) {
  if (!ring->start)
    ring->start = (const uint8_t *)record;
  size_t offset = ring->offset, room = rings->ring_size - offset;
  size_t before_wrap = record->size < room ? record->size : room;
  ring->offset = record->size < room ? offset + record->size : record->size - room;
  /* The kernel sends these unasked to whoever wants mappings. */
  if (!rings->wants_tasks && (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT))
    return true;
  if (!bytes_append(into, ring->start + offset, before_wrap) ||
      !bytes_append(into, ring->start, record->size - before_wrap))
    return false;
  uint8_t *end = into->items + into->count;
  if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_LOST)
    replace_id(rings, end - record->size + sizeof *record);
  if (record->type != PERF_RECORD_SAMPLE)
    replace_id(rings, end - sizeof(uint64_t));
  return true;
}

/* Space is given back only at the end, so a busy ring cannot keep the others waiting. */
static bool drain_ring(const Rings *rings, Ring *ring, Bytes *into) {
  if (perf_mmap__read_init(ring->map) < 0)
    return true;
  const void *record;
  while ((record = perf_mmap__read_event(ring->map)))
    if (!take_record(rings, ring, record, into))
      return false;
  perf_mmap__consume(ring->map);
  perf_mmap__read_done(ring->map);
  return true;
}

bool rings_drain(Rings *rings, Bytes *into, size_t *fullest) {
  *fullest = 0;
  for (size_t i = 0; i < rings->each.count; i++) {
    size_t before = into->count;
    if (!drain_ring(rings, &rings->each.items[i], into))
      return false;
    if (into->count - before > *fullest)
      *fullest = into->count - before;
  }
  return true;
}

uint64_t rings_lost(Rings *rings) {
  uint64_t lost = 0;
  struct perf_evsel *event;
  perf_evlist__for_each_evsel(rings->list, event) {
    struct perf_counts_values counts;
    for (int copy = 0; copy < count_copies(event); copy++)
      lost += read_copy(event, copy, &counts) ? 0 : counts.lost;
  }
  return lost;
}

uint64_t rings_time_running(Rings *rings, size_t index) {
  uint64_t time = 0;
  struct perf_evsel *event;
  perf_evlist__for_each_evsel(rings->list, event) {
    struct perf_counts_values counts;
    if (index-- != 0)
      continue;
    for (int copy = 0; copy < count_copies(event); copy++)
      time += read_copy(event, copy, &counts) ? 0 : counts.run;
  }
  return time;
}
