#include "sources/jfr/index.h"

#include "sources/jfr/order.h"
#include "sources/jfr/values.h"

enum { USUAL_IDS = 1024 };

static bool no_memory(JfrChunk *chunk) {
  return jfr_fault(&chunk->fault, JFR_NO_MEMORY, 0, NULL);
}

static bool damaged(JfrChunk *chunk, uint64_t offset, const char *what) {
  return jfr_fault(&chunk->fault, JFR_BAD_BYTES, offset, what);
}

/* Copies a record to the end of chunk->bytes, and says where. */
static bool keep(JfrChunk *chunk, const JfrRecord *record, uint32_t *kept) {
  *kept = (uint32_t)chunk->bytes.count;
  return bytes_append(&chunk->bytes, record->start, (size_t)(record->body.end - record->start)) ||
         no_memory(chunk);
}

/* Notes where each constant is. Pools have no length, so all must be stepped through. */
static bool read_checkpoint(JfrChunk *chunk, const JfrRecord *record, uint64_t offset) {
  uint32_t kept;
  if (!keep(chunk, record, &kept))
    return false;
  Cursor body = jfr_chunk_at(chunk, kept + (size_t)(record->body.at - record->start));
  for (int i = 0; i < 3; i++)
    jfr_varint(&body); /* start, duration, distance to the previous one */
  cursor_u8(&body);    /* why it was written */
  for (size_t pools = jfr_count(&body); pools; pools--) {
    JfrType *type = map_get_pointer(&chunk->metadata.by_id, jfr_varint(&body));
    size_t count = jfr_count(&body);
    if (!type && count)
      return damaged(chunk, offset, "a constant pool is of an unknown type");
    for (; count && !body.failed; count--) {
      uint64_t key = jfr_varint(&body);
      if (!map_put(&type->pool, key, (uint64_t)(body.at - chunk->bytes.items)))
        return no_memory(chunk);
      jfr_skip(&body, type);
    }
  }
  return !body.failed || damaged(chunk, offset, "a constant pool runs past its record");
}

/* By members, as they were just written: one wide load would have to wait for them. */
static inline Cursor body_of(const JfrRecord *record) {
  return (Cursor){.at = record->body.at, .end = record->body.end, .big_endian = true};
}

/* Every event begins with its start in ticks, and its duration comes next if it has one. */
static inline int64_t end_time(const JfrChunk *chunk, const JfrType *type,
                               const JfrRecord *record) {
  Cursor body = body_of(record);
  uint64_t ticks = jfr_varint(&body);
  int64_t duration = type->has_duration ? (int64_t)jfr_varint(&body) : 0;
  return jfr_instant(&chunk->header.clock, time_add((int64_t)ticks, duration > 0 ? duration : 0));
}

static bool list_event(JfrChunk *chunk, const JfrType *type, const JfrRecord *record) {
  JfrEntry entry = {.time = end_time(chunk, type, record),
                    .type = (uint32_t)(type - chunk->metadata.types.items)};
  return keep(chunk, record, &entry.offset) &&
         (array_push(&chunk->entries, entry) || no_memory(chunk));
}

/* Workers write dozens of events in each pause, and often all that is asked is who they are. */
static bool list_if_first_of_thread(JfrChunk *chunk, JfrType *type, const JfrRecord *record) {
  Cursor body = body_of(record);
  const JfrField *field = type->fields;
  for (; field < type->thread && field->is_varint; field++)
    jfr_skip_varint(&body);
  if (field < type->thread) {
    body = record->body;
    jfr_seek(&body, type, type->thread);
  }
  uint64_t key = jfr_varint(&body);
  if (map_get(&type->listed_threads, key))
    return true;
  return (map_put(&type->listed_threads, key, true) || no_memory(chunk)) &&
         list_event(chunk, type, record);
}

/* Notes in `counts` the types whose further records need only be counted. */
static bool read_record(JfrChunk *chunk, const JfrRecord *record, uint64_t offset,
                        uint64_t *counts[USUAL_IDS]) {
  if (record->type_id <= JFR_CHECKPOINT)
    return record->type_id == JFR_METADATA || read_checkpoint(chunk, record, offset);
  JfrType *type = map_get_pointer(&chunk->metadata.by_id, record->type_id);
  if (!type || !type->is_event) {
    chunk->undescribed++;
    return true;
  }
  uint32_t kept;
  bool is_notice = type->role >= JFR_SETTING;
  if (is_notice && !(keep(chunk, record, &kept) && array_push(&chunk->notices, kept)))
    return no_memory(chunk);
  if (chunk->header.cut && end_time(chunk, type, record) > chunk->header.end)
    chunk->header.end = end_time(chunk, type, record);
  if (type->id < USUAL_IDS && !type->listed && !is_notice && !chunk->header.cut)
    counts[type->id] = &type->count;
  type->count++;
  if (!type->listed)
    return true;
  return type->once_per_thread ? list_if_first_of_thread(chunk, type, record)
                               : list_event(chunk, type, record);
}

/* Steps over a record and returns its type's id; UINT64_MAX if it is not whole. In newer JDKs, most
 * sizes take one byte. An id of more than two bytes may come out as any that is not usual. */
static inline uint64_t step_over(Cursor *records) {
  enum { MORE = 0x80 };
  const uint8_t *at = records->at;
  if (__builtin_expect(cursor_left(records) > MORE && at[0] < MORE && at[0] > 2, 1)) {
    records->at += at[0];
    return at[1] < MORE ? at[1] : at[1] - MORE + ((uint64_t)at[2] << 7);
  }
  Cursor body = jfr_record(records);
  uint64_t id = jfr_varint(&body);
  return body.failed ? UINT64_MAX : id;
}

/* Nearly every record is an event that nobody wants, of a type that was met before. */
static Cursor count_unwanted(Cursor ahead, uint64_t *const counts[USUAL_IDS]) {
  enum { PREFETCH = 512 /* bytes */ };
  for (;;) {
    Cursor next = ahead;
    uint64_t id = step_over(&next);
    if (id >= USUAL_IDS || !counts[id])
      return ahead;
    __builtin_prefetch(next.at + PREFETCH);
    ++*counts[id];
    ahead.at = next.at;
  }
}

static bool read_records(JfrChunk *chunk) {
  uint64_t *counts[USUAL_IDS] = {0};
  JfrWalk walk = jfr_chunk_walk(chunk, JFR_HEADER_SIZE);
  for (JfrRecord record; jfr_walk_next(&walk, &record);) {
    if (!read_record(chunk, &record, jfr_walk_offset(&walk, record.start), counts))
      return false;
    walk.ahead = count_unwanted(walk.ahead, counts);
  }
  uint64_t reached = jfr_walk_offset(&walk, walk.ahead.at);
  return reached == walk.end || damaged(chunk, reached, "a record's size is impossible");
}

static bool pad(Bytes *bytes) {
  if (!array_reserve(bytes, JFR_PADDING))
    return false;
  memset(bytes->items + bytes->count, 0, JFR_PADDING);
  return true;
}

void jfr_index(JfrChunk *chunk) {
  if (read_records(chunk) &&
      !(pad(&chunk->bytes) && jfr_order(&chunk->entries, &chunk->file->spare)))
    no_memory(chunk);
}
