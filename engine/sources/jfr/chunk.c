#include "sources/jfr/chunk.h"

#include "core/recording.h"
#include "sources/jfr/names.h"
#include "sources/jfr/notices.h"
#include "sources/jfr/order.h"
#include "sources/jfr/records.h"
#include "sources/jfr/schemas.h"

enum { RECORD_METADATA, RECORD_CHECKPOINT };
enum { USUAL_IDS = 1024 };

static bool damaged(const JfrChunk *chunk, uint64_t offset, const char *what) {
  return source_fail(chunk->file->source, offset, "%s: " JFR_DAMAGED, what);
}

static JfrWalk walk_from(const JfrChunk *chunk, uint64_t offset) {
  const JfrHeader *header = &chunk->header;
  return jfr_walk(chunk->file->source, &chunk->file->window, header->offset + offset,
                  header->offset + header->size);
}

/* Ends a cut chunk after its last whole record, and finds the last metadata before that. */
static void salvage(JfrChunk *chunk) {
  JfrHeader *header = &chunk->header;
  JfrWalk walk = walk_from(chunk, JFR_HEADER_SIZE);
  header->metadata = 0;
  for (JfrRecord record; jfr_walk_next(&walk, &record);)
    if (record.type_id == RECORD_METADATA)
      header->metadata = jfr_walk_offset(&walk, record.start) - header->offset;
  header->size = jfr_walk_offset(&walk, walk.ahead.at) - header->offset;
}

static bool read_types(JfrChunk *chunk) {
  const JfrHeader *header = &chunk->header;
  if (header->metadata < JFR_HEADER_SIZE || header->metadata >= header->size)
    return damaged(chunk, header->offset, "the chunk's header places its metadata outside it");
  JfrWalk walk = walk_from(chunk, header->metadata);
  uint64_t offset = header->offset + header->metadata;
  JfrRecord record;
  if (!jfr_walk_next(&walk, &record) || record.type_id != RECORD_METADATA)
    return damaged(chunk, offset, "the chunk's metadata is not where its header says");
  return jfr_read_metadata(chunk->file->source, &chunk->metadata, record.body, offset);
}

/* Copies a record to the end of chunk->bytes, and says where. */
static bool keep(JfrChunk *chunk, const JfrRecord *record, uint32_t *kept) {
  *kept = (uint32_t)chunk->bytes.count;
  return bytes_append(&chunk->bytes, record->start, (size_t)(record->body.end - record->start)) ||
         source_no_memory(chunk->file->source);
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
        return source_no_memory(chunk->file->source);
      jfr_skip(&body, type);
    }
  }
  return !body.failed || damaged(chunk, offset, "a constant pool runs past its record");
}

/* Every event begins with its start in ticks, and its duration comes next if it has one. */
static int64_t end_time(const JfrChunk *chunk, const JfrType *type, Cursor body) {
  uint64_t ticks = jfr_varint(&body);
  int64_t duration = type->has_duration ? (int64_t)jfr_varint(&body) : 0;
  return jfr_instant(&chunk->header.clock, time_add((int64_t)ticks, duration > 0 ? duration : 0));
}

static bool list_event(JfrChunk *chunk, const JfrType *type, const JfrRecord *record) {
  JfrEntry entry = {.time = end_time(chunk, type, record->body)};
  return keep(chunk, record, &entry.offset) &&
         (array_push(&chunk->entries, entry) || source_no_memory(chunk->file->source));
}

/* Notes in `counts` the types whose further records need only be counted. */
static bool read_record(JfrChunk *chunk, const JfrRecord *record, uint64_t offset,
                        uint64_t *counts[USUAL_IDS]) {
  Source *source = chunk->file->source;
  if (record->type_id <= RECORD_CHECKPOINT)
    return record->type_id == RECORD_METADATA || read_checkpoint(chunk, record, offset);
  JfrType *type = map_get_pointer(&chunk->metadata.by_id, record->type_id);
  if (!type || !type->is_event) {
    source->lost++;
    source_warn(source, "events of a type that the file does not describe are counted as lost");
    return true;
  }
  if (!type->schema && !jfr_declare(chunk, type))
    return false;
  uint32_t kept;
  bool is_notice = type->role >= JFR_SETTING;
  if (is_notice && !(keep(chunk, record, &kept) && array_push(&chunk->notices, kept)))
    return source_no_memory(source);
  if (chunk->header.cut && end_time(chunk, type, record->body) > source->start)
    source_cover(source, end_time(chunk, type, record->body));
  if (type->id < USUAL_IDS && !type->schema->wanted && !is_notice && !chunk->header.cut)
    counts[type->id] = &type->schema->count;
  type->schema->count++;
  return !type->schema->wanted || list_event(chunk, type, record);
}

/* Nearly every record is an event that nobody wants, of a type that was met before. */
static Cursor count_unwanted(Cursor ahead, uint64_t *const counts[USUAL_IDS]) {
  for (;;) {
    Cursor next = ahead;
    Cursor body = jfr_record(&next);
    uint64_t id = jfr_varint(&body);
    if (body.failed || id >= USUAL_IDS || !counts[id])
      return ahead;
    ++*counts[id];
    ahead.at = next.at;
  }
}

static bool read_records(JfrChunk *chunk) {
  uint64_t *counts[USUAL_IDS] = {0};
  JfrWalk walk = walk_from(chunk, JFR_HEADER_SIZE);
  for (JfrRecord record; jfr_walk_next(&walk, &record);) {
    if (!read_record(chunk, &record, jfr_walk_offset(&walk, record.start), counts))
      return false;
    walk.ahead = count_unwanted(walk.ahead, counts);
  }
  uint64_t reached = jfr_walk_offset(&walk, walk.ahead.at);
  return reached == walk.end || damaged(chunk, reached, "a record's size is impossible");
}

bool jfr_chunk_load(JfrChunk *chunk, JfrFile *file, const JfrHeader *header) {
  jfr_metadata_free(&chunk->metadata);
  chunk->file = file;
  chunk->header = *header;
  chunk->bytes.count = chunk->entries.count = chunk->notices.count = chunk->taken = 0;
  if (header->cut) {
    salvage(chunk);
    if (!chunk->header.metadata)
      return !error_failed(&file->source->recording->error);
  }
  return read_types(chunk) && read_records(chunk) && jfr_read_notices(chunk) &&
         (jfr_order(&chunk->entries, &chunk->spare) || source_no_memory(file->source));
}

bool jfr_chunk_take(JfrChunk *chunk, Event *event) {
  JfrEntry entry = chunk->entries.items[chunk->taken++];
  Cursor records = jfr_chunk_at(chunk, entry.offset);
  Cursor body = jfr_record(&records);
  const JfrType *type = map_get_pointer(&chunk->metadata.by_id, jfr_varint(&body));
  *event = event_blank(type->schema);
  event->time = entry.time;
  event->pid = chunk->pid;
  event->payload = body.at;
  event->size = (uint32_t)cursor_left(&body);
  event->record = type;
  if (!type->thread)
    return true;
  jfr_seek(&body, type, type->thread);
  const JfrThread *thread = jfr_thread(chunk, jfr_item(chunk, &body, type->thread));
  if (thread) {
    event->tid = thread->tid;
    event->comm = thread->name;
  }
  return !error_failed(&chunk->file->source->recording->error);
}

void jfr_chunk_free(JfrChunk *chunk) {
  jfr_metadata_free(&chunk->metadata);
  array_free(&chunk->bytes);
  array_free(&chunk->entries);
  array_free(&chunk->spare);
  array_free(&chunk->notices);
}
