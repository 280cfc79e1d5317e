/* The form in which kept records wait for their turn. Most are tracepoints without a stack, which
 * shrink to their ids and payload. Times stand apart, so that ordering reads no record. */
#pragma once

#include "sources/perfdata/attrs.h"

/* Values of `size` that no payload has. */
enum {
  PACKED_WHOLE = UINT16_MAX,        /* `bytes` is a whole record, and the ids are not known */
  PACKED_TOO_SHORT = UINT16_MAX - 1 /* the record was shorter than its payload */
};

typedef struct PerfPacked {
  int32_t pid;
  int32_t tid;
  int32_t cpu;
  uint16_t attr; /* its index */
  uint16_t size; /* of the payload */
  uint8_t bytes[];
} PerfPacked;

static inline bool perfdata_is_payload(const PerfPacked *packed) {
  return packed->size < PACKED_TOO_SHORT;
}

/* The payloads of the scheduler fit into this. A copy of a fixed size takes no branch on theirs,
 * which cannot be predicted. */
enum { PERFDATA_USUAL_PAYLOAD = 80 };

/* Kept records in time order, while they are being packed. When the run is sealed, the times and
 * then the offsets follow the records. */
typedef struct PerfRun {
  uint8_t *bytes;
  size_t size;
  size_t room;
  int64_t *times;
  uint32_t *offsets; /* of each record in `bytes` */
  size_t count;
} PerfRun;

enum { PERFDATA_RUN_LIMIT = 2048 /* records */ };
/* The time and the offset of a record. */
enum { PERFDATA_KEY_SIZE = sizeof(int64_t) + sizeof(uint32_t) };

static inline size_t perfdata_round_up(size_t size, size_t unit) {
  return (size + unit - 1) & ~(unit - 1);
}

/* Room enough to pack and seal so many records of so many bytes in all. */
static inline size_t perfdata_run_room(size_t count, size_t size) {
  size_t added = sizeof(PerfPacked) + _Alignof(PerfPacked) + PERFDATA_KEY_SIZE;
  return size + count * added + PERFDATA_USUAL_PAYLOAD;
}

PER_RECORD bool perfdata_run_has_room(const PerfRun *run, const PerfRecord *record) {
  return run->count < PERFDATA_RUN_LIMIT &&
         run->size + run->count * PERFDATA_KEY_SIZE + perfdata_run_room(1, record->size) <=
             run->room;
}

PER_RECORD PerfPacked *perfdata_run_extend(PerfRun *run, int64_t time, size_t size) {
  PerfPacked *packed = (void *)(run->bytes + run->size);
  run->times[run->count] = time;
  run->offsets[run->count++] = (uint32_t)run->size;
  run->size += sizeof *packed + perfdata_round_up(size, _Alignof(PerfPacked));
  return packed;
}

PER_RECORD void perfdata_copy(uint8_t *into, const uint8_t *from, size_t size, bool may_overrun) {
  enum { STEP = 16 };
  if (!may_overrun || size > PERFDATA_USUAL_PAYLOAD) {
    memcpy(into, from, size);
    return;
  }
  /* In steps, since gcc may make one memcpy a string instruction, which is slow to start. */
#pragma GCC unroll 5
  for (size_t at = 0; at < PERFDATA_USUAL_PAYLOAD; at += STEP)
    memcpy(into + at, from + at, STEP);
}

/* `may_overrun`: PERFDATA_USUAL_PAYLOAD bytes can be read where the payload begins. */
PER_RECORD void perfdata_run_add(PerfRun *run, const PerfItem *item, bool may_overrun) {
  const PerfRecord *record = &item->record;
  const PerfAttr *attr = item->attr;
  size_t payload_at = attr->payload_at;
  if (record->type != PERF_RECORD_SAMPLE || !payload_at || record->size < payload_at) {
    PerfPacked *packed = perfdata_run_extend(run, item->time, record->size);
    packed->pid = packed->tid = packed->cpu = NO_ID;
    packed->attr = (uint16_t)attr->index;
    packed->size = PACKED_WHOLE;
    perfdata_copy(packed->bytes, record->bytes, record->size, may_overrun);
    return;
  }
  const uint8_t *payload = record->bytes + payload_at;
  size_t rest = record->size - payload_at;
  uint32_t size;
  memcpy(&size, payload - sizeof size, sizeof size);
  PerfPacked *packed = perfdata_run_extend(run, item->time, rest);
  memcpy(packed, record->bytes + attr->sample.tid, sizeof packed->pid + sizeof packed->tid);
  memcpy(&packed->cpu, record->bytes + attr->sample.cpu, sizeof packed->cpu);
  packed->attr = (uint16_t)attr->index;
  packed->size = size <= rest ? (uint16_t)size : PACKED_TOO_SHORT;
  perfdata_copy(packed->bytes, payload, rest, may_overrun);
}

static inline size_t perfdata_offsets_size(size_t count) {
  return perfdata_round_up(count * sizeof(uint32_t), sizeof(int64_t));
}

/* Returns the size of the sealed run, which is a multiple of 8. */
static inline size_t perfdata_run_seal(const PerfRun *run) {
  size_t times_at = perfdata_round_up(run->size, sizeof(int64_t));
  size_t offsets_at = times_at + run->count * sizeof(int64_t);
  memcpy(run->bytes + times_at, run->times, run->count * sizeof(int64_t));
  memcpy(run->bytes + offsets_at, run->offsets, run->count * sizeof(uint32_t));
  return offsets_at + perfdata_offsets_size(run->count);
}

static inline const uint32_t *perfdata_sealed_offsets(const uint8_t *end, size_t count) {
  return (const void *)(end - perfdata_offsets_size(count));
}

static inline const int64_t *perfdata_sealed_times(const uint8_t *end, size_t count) {
  return (const int64_t *)(const void *)perfdata_sealed_offsets(end, count) - count;
}
