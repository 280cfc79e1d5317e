#include "sources/perfdata/attrs.h"

#include <inttypes.h>
#include <stdio.h>

/* Gives the next 8 bytes to a value, if the event has it. */
static uint8_t place_after(PerfPlaces *places, uint64_t present) {
  if (!present)
    return 0;
  places->size += 8;
  return places->size - 8;
}

static PerfPlaces sample_places(uint64_t has) {
  PerfPlaces places = {.size = RECORD_HEADER_SIZE};
  uint8_t identifier = place_after(&places, has & PERF_SAMPLE_IDENTIFIER);
  places.ip = place_after(&places, has & PERF_SAMPLE_IP);
  places.tid = place_after(&places, has & PERF_SAMPLE_TID);
  places.time = place_after(&places, has & PERF_SAMPLE_TIME);
  places.addr = place_after(&places, has & PERF_SAMPLE_ADDR);
  uint8_t id = place_after(&places, has & PERF_SAMPLE_ID);
  place_after(&places, has & PERF_SAMPLE_STREAM_ID);
  places.cpu = place_after(&places, has & PERF_SAMPLE_CPU);
  places.period = place_after(&places, has & PERF_SAMPLE_PERIOD);
  places.id = identifier ? identifier : id;
  return places;
}

/* The header is as long as one value, so the same steps count back from the end. */
static PerfPlaces trailer_places(uint64_t has) {
  PerfPlaces places = {.size = RECORD_HEADER_SIZE};
  uint8_t identifier = place_after(&places, has & PERF_SAMPLE_IDENTIFIER);
  places.cpu = place_after(&places, has & PERF_SAMPLE_CPU);
  place_after(&places, has & PERF_SAMPLE_STREAM_ID);
  uint8_t id = place_after(&places, has & PERF_SAMPLE_ID);
  places.time = place_after(&places, has & PERF_SAMPLE_TIME);
  places.tid = place_after(&places, has & PERF_SAMPLE_TID);
  places.id = identifier ? identifier : id;
  return places;
}

/* A big-endian compiler hands out bit-fields from the top. */
static uint64_t read_flags(Cursor *cursor) {
  uint64_t bits = cursor_u64(cursor), reversed = 0;
  for (int bit = 0; bit < 64; bit++)
    reversed |= (bits >> bit & 1) << (63 - bit);
  return cursor->big_endian ? reversed : bits;
}

/* Older files have a shorter struct, whose missing end reads as zeros. */
static void read_attr(PerfAttr *attr, Cursor cursor) {
  Cursor clock = cursor;
  cursor_skip(&clock, offsetof(struct perf_event_attr, clockid));
  attr->clock = (int32_t)cursor_u32(&clock);
  attr->type = cursor_u32(&cursor);
  cursor_u32(&cursor);
  attr->config = cursor_u64(&cursor);
  attr->period = cursor_u64(&cursor);
  attr->sample_type = cursor_u64(&cursor);
  attr->read_format = cursor_u64(&cursor);
  attr->flags = read_flags(&cursor);
  attr->sample = sample_places(attr->sample_type);
  attr->trailer =
      trailer_places(perfdata_has_flag(attr, ATTR_SAMPLE_ID_ALL) ? attr->sample_type : 0);
  attr->reads_counters = attr->sample_type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_ID;
  uint64_t parts = attr->sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW);
  if (attr->type == PERF_TYPE_TRACEPOINT && parts == PERF_SAMPLE_RAW && attr->sample.tid &&
      attr->sample.cpu && cursor.big_endian == HOST_IS_BIG_ENDIAN)
    attr->payload_at = attr->sample.size + sizeof(uint32_t);
}

static bool add_id(PerfAttrs *attrs, uint64_t id, const PerfAttr *attr) {
  attrs->quick[id % PERFDATA_QUICK_IDS].id = id;
  attrs->quick[id % PERFDATA_QUICK_IDS].attr = attr;
  return map_put_pointer(&attrs->by_id, id, attr);
}

bool perfdata_add_attr(PerfAttrs *attrs, Source *source, uint64_t offset, Cursor bytes,
                       Cursor ids) {
  if (cursor_left(&bytes) < PERF_ATTR_SIZE_VER0)
    return source_fail(source, offset, "an event's description is too short; the file is damaged");
  if (attrs->list.count == PERFDATA_ATTR_LIMIT)
    return source_fail(source, offset, "more events than the limit of %d", PERFDATA_ATTR_LIMIT);
  attrs->id_count += cursor_left(&ids) / 8;
  if (attrs->id_count > PERFDATA_ID_LIMIT)
    return source_fail(source, offset, "more event ids than the limit of %d", PERFDATA_ID_LIMIT);
  PerfAttr *attr = arena_alloc(&attrs->arena, 1, sizeof *attr);
  if (!attr || !array_push(&attrs->list, attr))
    return source_no_memory(source);
  read_attr(attr, bytes);
  attr->index = (uint32_t)attrs->list.count - 1;
  attrs->first = attrs->list.items[0];
  attrs->by_ids = attrs->list.count > 1;
  if (attrs->by_ids && (!attr->sample.id || attr->sample.id != attrs->first->sample.id))
    return source_fail(source, offset,
                       "the samples of its events cannot be told apart; the file is damaged");
  /* What perf makes up has the id 0, and belongs to the first event. */
  bool added = attr->index || add_id(attrs, 0, attr);
  while (added && cursor_left(&ids) >= 8)
    added = add_id(attrs, cursor_u64(&ids), attr);
  return added || source_no_memory(source);
}

static const char *generic_name(const PerfAttr *attr) {
  static const char *const hardware[] = {"cycles",
                                         "instructions",
                                         "cache-references",
                                         "cache-misses",
                                         "branches",
                                         "branch-misses",
                                         "bus-cycles",
                                         "stalled-cycles-frontend",
                                         "stalled-cycles-backend",
                                         "ref-cycles"};
  static const char *const software[] = {
      "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
      "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
      "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
  /* On a hybrid CPU the upper half says which PMU. */
  uint32_t config = (uint32_t)attr->config;
  if (attr->type == PERF_TYPE_HARDWARE && config < COUNT_OF(hardware))
    return hardware[config];
  return attr->type == PERF_TYPE_SOFTWARE && config < COUNT_OF(software) ? software[config] : NULL;
}

static bool name_cache_event(const PerfAttr *attr, const char *mode, char *name, size_t size) {
  static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                       "iTLB",      "branch",    "node"};
  static const char *const outcomes[][2] = {
      {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
  size_t cache = attr->config & 0xff, access = attr->config >> 8 & 0xff,
         miss = attr->config >> 16 & 0xff;
  if (attr->type != PERF_TYPE_HW_CACHE || cache >= COUNT_OF(caches) ||
      access >= COUNT_OF(outcomes) || miss > 1)
    return false;
  snprintf(name, size, "%s-%s%s", caches[cache], outcomes[access][miss], mode);
  return true;
}

void perfdata_default_name(const PerfAttr *attr, char *name, size_t size) {
  const char *generic = generic_name(attr);
  const char *mode = perfdata_has_flag(attr, ATTR_EXCLUDE_KERNEL) ? ":u"
                     : perfdata_has_flag(attr, ATTR_EXCLUDE_USER) ? ":k"
                                                                  : "";
  if (generic)
    snprintf(name, size, "%s%s", generic, mode);
  else if (attr->type == PERF_TYPE_RAW)
    snprintf(name, size, "r%" PRIx64 "%s", attr->config, mode);
  else if (!name_cache_event(attr, mode, name, size))
    snprintf(name, size, "pmu%" PRIu32 "/config=0x%" PRIx64 "/", attr->type, attr->config);
}

void perfdata_attrs_free(PerfAttrs *attrs) {
  array_free(&attrs->list);
  map_free(&attrs->by_id);
  arena_free(&attrs->arena);
}
