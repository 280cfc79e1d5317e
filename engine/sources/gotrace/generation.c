#include "sources/gotrace/generation.h"

#include <inttypes.h>

#include "core/recording.h"

enum {
  BATCH_SIZE_LIMIT = 64 * 1024,
  BATCH_HEADER_LIMIT = 2 + 4 * 10,
  GENERATION_SIZE_LIMIT = 1024 * 1024 * 1024,
  FRAME_LIMIT = 128,
  VARINTS_PER_FRAME = 4,
};

static bool damaged(const GoGeneration *generation, uint64_t offset, const char *what) {
  return source_fail(generation->source, offset, "%s; the Go trace is damaged, so record it again",
                     what);
}

/* The first generation is read before it is settled what is wanted, so it keeps every record. */
static bool add_loose(GoGeneration *generation, const GoRecord *record) {
  Schema *schema = generation->schemas[record->type];
  schema->count++;
  if (!schema->wanted && generation->subscribed)
    return true;
  return array_push(&generation->loose, *record) || source_no_memory(generation->source);
}

static bool index_entry(GoGeneration *generation, Map *table, uint64_t id, const Cursor *cursor) {
  return map_put(table, id, (uint64_t)(cursor->at - generation->data.items)) ||
         source_no_memory(generation->source);
}

static bool read_string(GoGeneration *generation, Cursor *cursor, GoRecord *record) {
  record->arguments[0] = cursor_varint(cursor);
  if (!index_entry(generation, &generation->strings, record->arguments[0], cursor))
    return false;
  cursor_skip(cursor, cursor_varint(cursor));
  return true;
}

static bool read_stack(GoGeneration *generation, Cursor *cursor, GoRecord *record,
                       uint64_t offset) {
  record->arguments[0] = cursor_varint(cursor);
  if (!index_entry(generation, &generation->stacks, record->arguments[0], cursor))
    return false;
  uint64_t depth = record->arguments[1] = cursor_varint(cursor);
  if (depth > FRAME_LIMIT)
    return damaged(generation, offset, "a stack is deeper than the limit of 128 frames");
  for (uint64_t i = 0; i < depth * VARINTS_PER_FRAME; i++)
    cursor_varint(cursor);
  return true;
}

static void read_snapshot(GoGeneration *generation, Cursor *cursor, GoRecord *record,
                          const GoBatch *batch) {
  uint64_t ticks = batch->ticks + cursor_varint(cursor);
  gotrace_read_arguments(cursor, record);
  int64_t whole_seconds = time_from_ticks((int64_t)record->arguments[1], 1);
  generation->snapshot =
      (GoClockSnapshot){ticks, time_add(whole_seconds, (int64_t)record->arguments[2])};
  generation->has_snapshot = true;
}

static bool read_table_record(GoGeneration *generation, Cursor *cursor, const GoBatch *batch,
                              uint64_t offset) {
  GoRecord record = {.type = cursor_u8(cursor), .thread = batch->thread};
  bool known = record.type < GO_TYPE_COUNT && generation->schemas[record.type];
  switch (known ? record.type : 0) {
  case GO_STRING:
    if (!read_string(generation, cursor, &record))
      return false;
    break;
  case GO_STACK:
    if (!read_stack(generation, cursor, &record, offset))
      return false;
    break;
  case GO_CPU_SAMPLE:
    gotrace_read_arguments(cursor, &record);
    record.ticks = record.arguments[0];
    record.thread = record.arguments[1];
    record.goroutine = record.arguments[3];
    break;
  case GO_FREQUENCY:
    gotrace_read_arguments(cursor, &record);
    generation->frequency = (int64_t)record.arguments[0];
    if (generation->frequency <= 0)
      return damaged(generation, offset, "the clock's frequency is not positive");
    break;
  case GO_CLOCK_SNAPSHOT:
    read_snapshot(generation, cursor, &record, batch);
    break;
  case GO_STRINGS:
  case GO_STACKS:
  case GO_CPU_SAMPLES:
  case GO_SYNC:
    break;
  default:
    return damaged(generation, offset, "a table holds a record that is no table entry");
  }
  if (cursor->failed)
    return damaged(generation, offset, "a table entry runs past the end of its batch");
  return add_loose(generation, &record);
}

static bool is_table(uint8_t first_record) {
  return first_record == GO_STRINGS || first_record == GO_STACKS ||
         first_record == GO_CPU_SAMPLES || first_record == GO_FREQUENCY || first_record == GO_SYNC;
}

static bool add_batch(GoGeneration *generation, GoBatch batch, const uint8_t *data) {
  batch.offset = generation->data.count;
  if (!bytes_append(&generation->data, data, batch.size))
    return source_no_memory(generation->source);
  if (!is_table(data[0])) {
    if (batch.ticks < generation->first_ticks)
      generation->first_ticks = batch.ticks;
    return array_push(&generation->batches, batch) || source_no_memory(generation->source);
  }
  Cursor cursor = cursor_over(generation->data.items + batch.offset, batch.size, false);
  while (cursor_left(&cursor)) {
    uint64_t offset = batch.file_offset + batch.size - cursor_left(&cursor);
    if (!read_table_record(generation, &cursor, &batch, offset))
      return false;
  }
  return true;
}

typedef enum BatchStep { BATCH_READ, BATCH_LAST, BATCH_END_OF_FILE, BATCH_FAILED } BatchStep;

static BatchStep batch_damaged(const GoGeneration *generation, const char *what) {
  damaged(generation, reader_offset(generation->source->reader), what);
  return BATCH_FAILED;
}

static BatchStep read_batch_data(GoGeneration *generation, const GoRecord *header, size_t skip) {
  Reader *reader = generation->source->reader;
  GoBatch batch = {.thread = header->arguments[1],
                   .ticks = header->arguments[2],
                   .file_offset = reader_offset(reader) + skip,
                   .size = (size_t)header->arguments[3]};
  const uint8_t *data;
  if (reader_peek(reader, skip + batch.size, &data) < skip + batch.size)
    return BATCH_END_OF_FILE;
  data += skip;
  bool has_records = header->type == GO_EVENT_BATCH && batch.size;
  if (!add_loose(generation, header) || (has_records && !add_batch(generation, batch, data)))
    return BATCH_FAILED;
  /* Before end marks came, only the string table told that a generation was written out. */
  generation->complete = !generation->schemas[GO_END_OF_GENERATION] && has_records &&
                         data[0] == GO_STRINGS && generation->frequency;
  generation->number = header->arguments[0];
  reader_consume(reader, skip + batch.size);
  return BATCH_READ;
}

static size_t memory_of(const GoGeneration *generation) {
  return generation->data.count + generation->batches.count * sizeof(GoBatch) +
         generation->loose.count * sizeof(GoRecord) +
         (generation->strings.count + generation->stacks.count) * 4 * sizeof(MapSlot);
}

static bool is_printable(uint8_t byte) {
  return byte >= ' ' || (byte >= '\t' && byte <= '\r') || byte == '\033';
}

/* A program that writes its trace to a shared stream may print something after it, such as PASS.
 * Every batch has bytes that no text has. */
static bool is_text(const uint8_t *data, size_t size) {
  for (size_t at = 0; at < size; at++)
    if (!is_printable(data[at]))
      return false;
  return true;
}

static BatchStep skip_text(GoGeneration *generation) {
  Source *source = generation->source;
  uint64_t start = reader_offset(source->reader);
  const uint8_t *data;
  for (size_t size; (size = reader_peek(source->reader, 1, &data)) > 0;) {
    if (!generation->frequency || !is_text(data, size)) {
      damaged(generation, start, "a batch should start here");
      return BATCH_FAILED;
    }
    reader_consume(source->reader, size);
  }
  source_warn(source, "text follows the trace at offset %" PRIu64 ", and is left out", start);
  return BATCH_END_OF_FILE;
}

static BatchStep read_batch(GoGeneration *generation) {
  Reader *reader = generation->source->reader;
  const uint8_t *data;
  size_t size = reader_peek(reader, BATCH_HEADER_LIMIT, &data);
  if (!size)
    return BATCH_END_OF_FILE;
  Cursor cursor = cursor_over(data, size, false);
  GoRecord header = {.type = cursor_u8(&cursor), .thread = UINT64_MAX};
  if ((header.type != GO_EVENT_BATCH && header.type != GO_EXPERIMENTAL_BATCH &&
       header.type != GO_END_OF_GENERATION) ||
      !generation->schemas[header.type])
    return skip_text(generation);
  /* The numbers of these two types are also characters. */
  bool may_be_text = header.type == GO_EXPERIMENTAL_BATCH ||
                     (header.type == GO_END_OF_GENERATION && !generation->number);
  if (may_be_text && size > 1 && is_text(data, size))
    return skip_text(generation);
  if (header.type == GO_END_OF_GENERATION) {
    reader_consume(reader, 1);
    return add_loose(generation, &header) ? BATCH_LAST : BATCH_FAILED;
  }
  if (header.type == GO_EXPERIMENTAL_BATCH)
    cursor_u8(&cursor);
  gotrace_read_arguments(&cursor, &header);
  if (cursor.failed)
    return size < BATCH_HEADER_LIMIT ? BATCH_END_OF_FILE
                                     : batch_damaged(generation, "a batch has a broken header");
  if (header.arguments[3] > BATCH_SIZE_LIMIT)
    return batch_damaged(generation, "a batch is over the limit of 64 KiB");
  if (memory_of(generation) > GENERATION_SIZE_LIMIT)
    return batch_damaged(generation, "a generation is over the limit of 1 GiB");
  if (!header.arguments[0] || header.arguments[0] < generation->number)
    return batch_damaged(generation, "generations are out of order");
  if (generation->number && header.arguments[0] > generation->number)
    return BATCH_LAST;
  return read_batch_data(generation, &header, size - cursor_left(&cursor));
}

static void forget(GoGeneration *generation) {
  generation->number = 0;
  generation->first_ticks = UINT64_MAX;
  generation->complete = false;
  generation->data.count = generation->batches.count = generation->loose.count = 0;
  map_clear(&generation->strings);
  map_clear(&generation->stacks);
  map_clear(&generation->interned_stacks);
}

SourceStep gotrace_load(GoGeneration *generation) {
  Source *source = generation->source;
  forget(generation);
  if (source->truncated)
    return SOURCE_END;
  BatchStep step;
  do
    step = read_batch(generation);
  while (step == BATCH_READ);
  if (step == BATCH_FAILED || error_failed(&source->recording->error))
    return SOURCE_FAILED;
  if (step == BATCH_LAST) {
    generation->complete = true;
    return SOURCE_EVENT;
  }
  const uint8_t *rest;
  size_t left = reader_peek(source->reader, 1, &rest);
  if (left || (generation->number && !generation->complete) || !generation->frequency)
    source_cut(source, reader_offset(source->reader) + left, "a generation");
  return generation->number ? SOURCE_EVENT : SOURCE_END;
}

void gotrace_generation_free(GoGeneration *generation) {
  array_free(&generation->data);
  array_free(&generation->batches);
  array_free(&generation->loose);
  map_free(&generation->strings);
  map_free(&generation->stacks);
  map_free(&generation->interned_stacks);
}

static Cursor table_entry(const GoGeneration *generation, uint64_t offset) {
  return cursor_over(generation->data.items + offset, generation->data.count - offset, false);
}

Value gotrace_string(const GoGeneration *generation, uint64_t id) {
  uint64_t offset = map_get(&generation->strings, id);
  if (!offset)
    return id ? value_nil() : value_string("");
  Cursor cursor = table_entry(generation, offset);
  uint64_t size = cursor_varint(&cursor);
  const uint8_t *text = cursor_take(&cursor, size);
  return text ? value_text((const char *)text, (size_t)size) : value_nil();
}

static bool read_frame(GoGeneration *generation, Cursor *cursor, Frame *frame) {
  *frame = (Frame){.offset = cursor_varint(cursor)};
  Value name = gotrace_string(generation, cursor_varint(cursor));
  cursor_varint(cursor); /* the source file */
  frame->line = (int64_t)cursor_varint(cursor);
  if (!name.size)
    return true;
  frame->name = intern(&generation->source->recording->strings, name.text, name.size);
  return frame->name != NULL;
}

const Stack *gotrace_stack(GoGeneration *generation, uint64_t id) {
  const Stack *stack = map_get_pointer(&generation->interned_stacks, id);
  uint64_t offset = stack ? 0 : map_get(&generation->stacks, id);
  if (!offset)
    return stack;
  Cursor cursor = table_entry(generation, offset);
  Frame frames[FRAME_LIMIT];
  size_t depth = (size_t)cursor_varint(&cursor), read = 0;
  while (read < depth && read_frame(generation, &cursor, &frames[read]))
    read++;
  if (read == depth)
    stack = stacks_intern(&generation->source->recording->stacks, frames, depth);
  if (!stack || !map_put_pointer(&generation->interned_stacks, id, stack))
    source_no_memory(generation->source);
  return stack;
}
