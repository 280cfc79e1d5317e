/* The records of a perf.data. The kernel's are in linux/perf_event.h, and perf's own in its
 * tools/lib/perf/include/perf/event.h. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"

enum {
  RECORD_HEADER_SIZE = 8,
  RECORD_KERNEL_TYPES = 64, /* perf's own begin here */
  RECORD_ATTR = 64,
  RECORD_TRACING_DATA = 66,
  RECORD_BUILD_ID = 67,
  RECORD_FINISHED_ROUND = 68,
  RECORD_AUXTRACE_INFO = 70,
  RECORD_AUXTRACE = 71,
  RECORD_STAT_CONFIG = 75,
  RECORD_EVENT_UPDATE = 78,
  RECORD_FEATURE = 80,
  RECORD_COMPRESSED = 81,
  RECORD_FINISHED_INIT = 82,
  RECORD_COMPRESSED2 = 83,
  RECORD_TYPE_LIMIT = 1 << 16, /* simpleperf's own begin at 32768; anything past this is damage */
};

enum { CACHE_LINE = 64 };

/* What runs for every record is inlined whole, so that its structs live in registers. */
#define PER_RECORD static inline __attribute__((always_inline))

typedef struct PerfRecord {
  const uint8_t *bytes;
  uint32_t type;
  uint16_t misc;
  uint16_t size;
  bool big_endian;
} PerfRecord;

typedef enum RecordState { RECORD_WHOLE, RECORD_PARTIAL, RECORD_DAMAGED } RecordState;

/* Of bytes that hold at least a header. */
PER_RECORD PerfRecord perfdata_record_at(const uint8_t *bytes, bool big_endian) {
  Cursor header = {bytes, bytes + RECORD_HEADER_SIZE, big_endian, false};
  PerfRecord record = {.bytes = bytes, .big_endian = big_endian};
  record.type = cursor_u32(&header);
  record.misc = cursor_u16(&header);
  record.size = cursor_u16(&header);
  return record;
}

/* Looks at the next record. Of a partial one, `size` says how many bytes to come back with. */
PER_RECORD RecordState perfdata_peek_record(Cursor at, PerfRecord *record) {
  size_t left = cursor_left(&at);
  if (left < RECORD_HEADER_SIZE || !at.at) {
    *record = (PerfRecord){.bytes = at.at, .size = RECORD_HEADER_SIZE, .big_endian = at.big_endian};
    return RECORD_PARTIAL;
  }
  *record = perfdata_record_at(at.at, at.big_endian);
  if (record->size < RECORD_HEADER_SIZE || record->type - 1 >= RECORD_TYPE_LIMIT)
    return RECORD_DAMAGED;
  return record->size <= left ? RECORD_WHOLE : RECORD_PARTIAL;
}

PER_RECORD Cursor perfdata_record_from(const PerfRecord *record, size_t offset) {
  Cursor cursor = {record->bytes, record->bytes + record->size, record->big_endian, false};
  cursor_skip(&cursor, offset);
  return cursor;
}

static inline Cursor perfdata_record_body(const PerfRecord *record) {
  return perfdata_record_from(record, RECORD_HEADER_SIZE);
}

/* The 8 bytes at `offset`, or zeros past the record's end. The cursor's size is a constant, so
 * reading from it costs no further check. */
PER_RECORD Cursor perfdata_record_word(const PerfRecord *record, size_t offset) {
  static const uint8_t zeros[8];
  bool inside = offset <= (size_t)record->size - sizeof zeros;
  const uint8_t *word = __builtin_expect(inside, 1) ? record->bytes + offset : zeros;
  return (Cursor){word, word + sizeof zeros, record->big_endian, false};
}

PER_RECORD uint64_t perfdata_record_u64(const PerfRecord *record, size_t offset) {
  Cursor word = perfdata_record_word(record, offset);
  return cursor_u64(&word);
}

/* Two records are followed by bytes that their own size leaves out. */
static inline uint64_t perfdata_record_appendix(const PerfRecord *record) {
  Cursor body = perfdata_record_body(record);
  return record->type == RECORD_TRACING_DATA ? cursor_u32(&body)
         : record->type == RECORD_AUXTRACE   ? cursor_u64(&body)
                                             : 0;
}
