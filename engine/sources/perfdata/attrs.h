/* The events that were recorded, and how each lays out its records. */
#pragma once

#include "base/arena.h"
#include "core/source.h"
#include "sources/perfdata/record.h"

enum { PERFDATA_ATTR_LIMIT = 1 << 14, PERFDATA_ID_LIMIT = 1 << 22, PERFDATA_QUICK_IDS = 1024 };

/* Where a record has each value, or 0. A sample counts from its start; every other record ends in
 * such values, and counts back from its end. */
typedef struct PerfPlaces {
  uint8_t id, ip, tid, time, addr, cpu, period;
  uint8_t size; /* the least that a record has */
} PerfPlaces;

/* Bits of perf_event_attr's flags. */
typedef enum PerfFlag {
  ATTR_INHERIT = 1,
  ATTR_EXCLUDE_USER = 4,
  ATTR_EXCLUDE_KERNEL = 5,
  ATTR_FREQ = 10,
  ATTR_SAMPLE_ID_ALL = 18,
  ATTR_USE_CLOCKID = 25,
  ATTR_CONTEXT_SWITCH = 26,
} PerfFlag;

typedef struct PerfAttr {
  PerfPlaces sample;
  PerfPlaces trailer;
  bool reads_counters; /* a sample holds running totals, and stands for each that has moved */
  bool kept;           /* its samples are put in order and delivered */
  uint8_t payload_at;  /* 0 unless its samples can shrink to their ids and payload */
  uint32_t index;
  uint32_t type;
  int32_t clock;
  uint64_t config;
  uint64_t period;
  uint64_t sample_type;
  uint64_t read_format;
  uint64_t flags;
  const char *name; /* as the file gives it, or NULL */
  Schema *schema;   /* NULL for the dummy event, which never samples */
} PerfAttr;

/* Does not change once the records are being read, so two threads share it. */
typedef struct PerfAttrs {
  ARRAY(PerfAttr *) list;
  Map by_id;
  size_t id_count; /* with repeats */
  Arena arena;
  const PerfAttr *first;
  bool big_endian;
  bool by_ids;         /* there are several, so a record's id tells whose it is */
  uint64_t kept_types; /* a bit for each type of kernel record, samples aside, that is kept */
  /* The kernel numbers ids in sequence, so their low bits mostly tell them apart. */
  struct {
    uint64_t id;
    const PerfAttr *attr;
  } quick[PERFDATA_QUICK_IDS];
} PerfAttrs;

/* Adds a perf_event_attr with its 64-bit ids. `offset` is for messages. */
bool perfdata_add_attr(PerfAttrs *attrs, Source *source, uint64_t offset, Cursor attr, Cursor ids);
/* What perf calls an event that the file does not name. */
void perfdata_default_name(const PerfAttr *attr, char *name, size_t size);
void perfdata_attrs_free(PerfAttrs *attrs);

static inline bool perfdata_has_flag(const PerfAttr *attr, PerfFlag flag) {
  return attr->flags >> flag & 1;
}

PER_RECORD const PerfAttr *perfdata_attr_of(const PerfAttrs *attrs, uint64_t id) {
  size_t slot = id % PERFDATA_QUICK_IDS;
  return __builtin_expect(attrs->quick[slot].id == id, 1) ? attrs->quick[slot].attr
                                                          : map_get_pointer(&attrs->by_id, id);
}

/* A kernel record with what ordering needs to know of it. */
typedef struct PerfItem {
  PerfRecord record;
  const PerfAttr *attr; /* NULL: a sample of no known event */
  int64_t time;         /* 0: it has none, as when perf made it up for a task that already ran */
  bool kept;
} PerfItem;

/* Fills in all but `record`. False if that is too short. */
PER_RECORD bool perfdata_classify(const PerfAttrs *attrs, PerfItem *item) {
  const PerfRecord *record = &item->record;
  const PerfAttr *attr = attrs->first;
  size_t least = RECORD_HEADER_SIZE, time_at = 0;
  if (__builtin_expect(record->type == PERF_RECORD_SAMPLE, 1)) {
    if (attrs->by_ids)
      attr = perfdata_attr_of(attrs, perfdata_record_u64(record, attr->sample.id));
    item->kept = attr && attr->kept;
    if (attr) {
      least = attr->sample.size;
      time_at = attr->sample.time;
    }
  } else if (record->type < RECORD_KERNEL_TYPES) {
    size_t size = record->size;
    const PerfAttr *own =
        attrs->by_ids && attr->trailer.id
            ? perfdata_attr_of(attrs, perfdata_record_u64(record, size - attr->trailer.id))
            : NULL;
    attr = own ? own : attr;
    item->kept = attrs->kept_types >> record->type & 1;
    least = attr->trailer.size;
    time_at = attr->trailer.time ? size - attr->trailer.time : 0;
  } else {
    item->kept = record->type == RECORD_BUILD_ID;
  }
  int64_t time = time_at ? (int64_t)perfdata_record_u64(record, time_at) : 0;
  item->attr = attr;
  item->time = time > 0 ? time : 0;
  return record->size >= least;
}

/* Sets the event's pid, tid and cpu from these offsets of its record; 0 leaves them alone. */
PER_RECORD void perfdata_place_event(const PerfRecord *record, size_t tid_at, size_t cpu_at,
                                     Event *event) {
  if (tid_at) {
    Cursor ids = perfdata_record_word(record, tid_at);
    event->pid = (int32_t)cursor_u32(&ids);
    event->tid = (int32_t)cursor_u32(&ids);
  }
  if (cpu_at) {
    Cursor cpu = perfdata_record_word(record, cpu_at);
    event->cpu = (int32_t)cursor_u32(&cpu);
  }
}
