#include "sources/jfr/chunk.h"

#include "base/thread.h"
#include "core/recording.h"
#include "sources/jfr/index.h"
#include "sources/jfr/names.h"
#include "sources/jfr/notices.h"
#include "sources/jfr/schemas.h"

enum { WORTH_A_THREAD = 1 << 20, PREFETCH = 16 /* entries */ };

static bool report_fault(const JfrChunk *chunk) {
  Source *source = chunk->file->source;
  const JfrFault *fault = &chunk->fault;
  switch (fault->kind) {
  case JFR_NO_MEMORY:
    return source_no_memory(source);
  case JFR_BAD_BYTES:
    return source_fail(source, fault->offset, "%s: " JFR_DAMAGED, fault->what);
  case JFR_UNREADABLE:
    return source_fail(source, fault->offset, "the file shrank, or cannot be read; read a copy");
  default:
    return true;
  }
}

JfrWalk jfr_chunk_walk(JfrChunk *chunk, uint64_t offset) {
  const JfrHeader *header = &chunk->header;
  chunk->window.count = 0;
  return (JfrWalk){.descriptor = chunk->file->descriptor,
                   .fault = &chunk->fault,
                   .window = &chunk->window,
                   .window_offset = header->offset + offset,
                   .end = header->offset + header->size,
                   .ahead = cursor_over(NULL, 0, true)};
}

/* Ends a cut chunk after its last whole record, and finds the last metadata before that. */
static void salvage(JfrChunk *chunk) {
  JfrHeader *header = &chunk->header;
  JfrWalk walk = jfr_chunk_walk(chunk, JFR_HEADER_SIZE);
  header->metadata = 0;
  header->end = header->start;
  for (JfrRecord record; jfr_walk_next(&walk, &record);)
    if (record.type_id == JFR_METADATA)
      header->metadata = jfr_walk_offset(&walk, record.start) - header->offset;
  header->size = jfr_walk_offset(&walk, walk.ahead.at) - header->offset;
}

static bool read_types(JfrChunk *chunk) {
  const JfrHeader *header = &chunk->header;
  bool inside = header->metadata >= JFR_HEADER_SIZE && header->metadata < header->size;
  JfrWalk walk = jfr_chunk_walk(chunk, inside ? header->metadata : header->size);
  JfrRecord record;
  if (jfr_walk_next(&walk, &record) && record.type_id == JFR_METADATA)
    return jfr_read_metadata(chunk->file->source, &chunk->metadata, record.body,
                             header->offset + header->metadata);
  jfr_fault(&chunk->fault, JFR_BAD_BYTES, header->offset,
            "the chunk's metadata is not where its header says");
  return report_fault(chunk);
}

static void index_in_background(void *chunk) {
  jfr_index(chunk);
}

bool jfr_chunk_begin(JfrChunk *chunk, JfrFile *file, const JfrHeader *header, bool in_background) {
  arena_reset(&chunk->threads);
  chunk->file = file;
  chunk->header = *header;
  chunk->bytes.count = chunk->entries.count = chunk->notices.count = chunk->taken = 0;
  chunk->undescribed = 0;
  if (header->cut) {
    salvage(chunk);
    if (!chunk->header.metadata) {
      jfr_metadata_free(&chunk->metadata);
      return report_fault(chunk);
    }
  }
  if (!read_types(chunk))
    return false;
  for (size_t i = 0; i < chunk->metadata.types.count; i++) {
    JfrType *type = &chunk->metadata.types.items[i];
    if (type->is_event && !jfr_recognise(chunk, type))
      return false;
    /* Whether a type is wanted is known only once it is declared. */
    type->listed = file->subscribed && (!type->schema || type->schema->wanted);
    type->once_per_thread = type->schema &&
                            type->schema->once_per_thread == type->schema->bindings.count &&
                            type->thread && type->thread->pooled;
  }
  bool is_given = in_background && thread_is_worthwhile(header->size, WORTH_A_THREAD) &&
                  helper_give(&file->indexer, index_in_background, chunk);
  if (!is_given)
    jfr_index(chunk);
  return true;
}

static void drop_unwanted(JfrChunk *chunk) {
  size_t count = 0;
  for (size_t i = 0; i < chunk->entries.count; i++)
    if (chunk->metadata.types.items[chunk->entries.items[i].type].schema->wanted)
      chunk->entries.items[count++] = chunk->entries.items[i];
  chunk->entries.count = count;
}

bool jfr_chunk_complete(JfrChunk *chunk) {
  Source *source = chunk->file->source;
  helper_await(&chunk->file->indexer);
  if (!report_fault(chunk))
    return false;
  bool listed_unwanted = false;
  for (size_t i = 0; i < chunk->metadata.types.count; i++) {
    JfrType *type = &chunk->metadata.types.items[i];
    if (!type->count)
      continue;
    if (!jfr_declare(chunk, type))
      return false;
    type->schema->count += chunk->file->subscribed ? type->count : 0;
    listed_unwanted |= type->listed && !type->schema->wanted;
  }
  if (listed_unwanted)
    drop_unwanted(chunk);
  if (chunk->undescribed)
    source_warn(source, "events of a type that the file does not describe are counted as lost");
  source->lost += chunk->undescribed;
  source_cover(source, chunk->header.end);
  return jfr_read_notices(chunk);
}

/* Most types are written by one thread. */
static const JfrThread *thread_of_event(JfrChunk *chunk, JfrType *type) {
  size_t index = (size_t)(type->thread - type->fields);
  bool has_key = index < chunk->whole_varints;
  uint64_t key = has_key ? jfr_varint_at(chunk->fields[index]) : 0;
  if (has_key && type->last_thread && key == type->last_thread_key)
    return type->last_thread;
  Cursor field = jfr_event_field(type, type->thread);
  const JfrThread *thread = jfr_thread(chunk, jfr_item(chunk, &field, type->thread));
  type->last_thread = has_key ? thread : NULL;
  type->last_thread_key = key;
  return thread;
}

/* Most of an event is varints. Any that this leaves out are found when they are read. */
static void find_varints(JfrChunk *chunk, const JfrType *type, Cursor body) {
  uint32_t ends = jfr_survey(body.at);
  if (cursor_left(&body) < JFR_SURVEYED)
    ends &= (UINT32_C(1) << cursor_left(&body)) - 1;
  chunk->fields[0] = body.at;
  size_t count = 0;
  for (size_t wanted = type->leading_varints; count < wanted && ends; ends &= ends - 1)
    chunk->fields[++count] = body.at + __builtin_ctz(ends) + 1;
  chunk->whole_varints = count;
  chunk->fields_found = count + 1;
  chunk->event_end = body.end;
}

bool jfr_chunk_take(JfrChunk *chunk, Event *event) {
  /* The records are in the file's order, and were last touched by another thread. */
  if (chunk->entries.count - chunk->taken > PREFETCH)
    __builtin_prefetch(chunk->bytes.items + chunk->entries.items[chunk->taken + PREFETCH].offset);
  JfrEntry entry = chunk->entries.items[chunk->taken++];
  JfrType *type = &chunk->metadata.types.items[entry.type];
  Cursor record = jfr_chunk_at(chunk, entry.offset);
  Cursor body = jfr_record(&record);
  jfr_varint(&body); /* the type's id */
  find_varints(chunk, type, body);
  *event = event_blank(type->schema);
  event->time = entry.time;
  event->pid = chunk->pid;
  event->payload = body.at;
  event->size = (uint32_t)cursor_left(&body);
  event->record = type;
  if (!type->thread)
    return true;
  const JfrThread *thread = thread_of_event(chunk, type);
  if (thread) {
    event->tid = thread->tid;
    event->comm = thread->name;
  }
  return !error_failed(&chunk->file->source->recording->error);
}

void jfr_chunk_free(JfrChunk *chunk) {
  jfr_metadata_free(&chunk->metadata);
  arena_free(&chunk->threads);
  array_free(&chunk->window);
  array_free(&chunk->bytes);
  array_free(&chunk->entries);
  array_free(&chunk->notices);
}
