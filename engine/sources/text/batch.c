#include "sources/text/batch.h"

#include <string.h>

enum { LOOK_AHEAD_SIZE = 8 << 20 };

/* Returns the new entry, which holds only its text so far; NULL without memory. */
static inline Entry *add_entry(Batch *batch, const void *text, size_t size) {
  Bytes *texts = &batch->texts;
  if (!array_reserve(texts, size + 1) || !array_reserve(&batch->entries, 1))
    return NULL;
  Entry *entry = &batch->entries.items[batch->entries.count++];
  *entry = (Entry){.text = texts->count, .size = (uint32_t)size};
  memcpy(texts->items + texts->count, text, size);
  texts->count += size;
  return entry;
}

static bool add_block(Batch *batch, const LineBlock *block) {
  Entry *entry = add_entry(batch, block->text.at, text_left(&block->text));
  if (entry) {
    entry->line_number = block->first;
    entry->block_lines = (uint32_t)block->count;
  }
  return entry != NULL;
}

static inline bool add_record(BatchWriter *writer, const Line *line, Found found,
                              const LineStamp *stamp) {
  bool is_wanted = found.keyword || !writer->selection->single_lines;
  /* Another field of an export counts only where it plainly holds a record. */
  if (log_file_is_aside(writer->file, line))
    is_wanted = found.keyword && stamp && stamp->is_unique;
  if (!is_wanted) {
    writer->passed.line_number = line->number;
    writer->passed.unfinished = line->unfinished;
    return true;
  }
  writer->passed.line_number = 0;
  Entry *entry = add_entry(writer->batch, line->text, line->size);
  if (!entry)
    return false;
  entry->keyword = found.keyword;
  entry->at = found.keyword ? (uint32_t)(found.at - line->text) : 0;
  entry->line_number = line->number;
  entry->sender = line->sender;
  entry->unfinished = line->unfinished;
  entry->overlong = line->overlong;
  entry->is_stamped = stamp != NULL;
  if (stamp)
    entry->stamp = *stamp;
  return true;
}

/* A line that holds several records becomes several entries. */
static inline bool add_line(BatchWriter *writer, Line line, Found found) {
  const Selection *selection = writer->selection;
  found = keywords_find_again(selection->keywords, line.text, line.size, found);
  if (!found.keyword || !selection->stamp || line.overlong)
    return add_record(writer, &line, found, NULL);
  for (bool is_split = false;; is_split = true) {
    LineStamp stamp = {.number = -1};
    bool is_stamped = selection->stamp(selection->stamp_context, &line, &stamp);
    Line record = line;
    if (stamp.next) {
      record.size = stamp.next;
      record.unfinished = false;
    }
    if (stamp.next || is_split)
      found = keywords_find(selection->keywords, record.text, record.size);
    if (!add_record(writer, &record, found, is_stamped && found.keyword ? &stamp : NULL))
      return false;
    if (!stamp.next)
      return true;
    line.text += stamp.next;
    line.size -= stamp.next;
  }
}

bool batch_extend(BatchWriter *writer) {
  Batch *batch = writer->batch;
  const Selection *selection = writer->selection;
  if (batch->step != LINE_READ)
    return false;
  LineBlock block = {0};
  Found found = {0};
  if (selection->single_lines)
    found = log_file_skip(writer->file, selection->keywords, NULL);
  else if (!writer->avoids_blocks)
    found = log_file_skip(writer->file, selection->keywords, &block);
  bool added = block.count == 0 || add_block(batch, &block);
  Line line;
  batch->step = log_file_next(writer->file, &line);
  if (added && batch->step == LINE_READ)
    added = add_line(writer, line_as_seen(line, selection->with_prefix), found);
  if (!added) {
    error_no_memory(reader_error(writer->file->reader));
    batch->step = LINE_FAILED;
  }
  return batch->step == LINE_READ;
}

const Entry *batch_look_ahead(BatchWriter *writer, size_t index) {
  Batch *batch = writer->batch;
  writer->avoids_blocks = true;
  while (index >= batch->entries.count && batch->texts.count < LOOK_AHEAD_SIZE &&
         batch_extend(writer))
    continue;
  return index < batch->entries.count ? &batch->entries.items[index] : NULL;
}

bool batch_append(Batch *batch, const Batch *from, size_t first) {
  for (size_t index = first; index < from->entries.count; index++) {
    const Entry *old = &from->entries.items[index];
    Entry *new = add_entry(batch, batch_text(from, old), old->size);
    if (!new)
      return false;
    size_t text = new->text;
    *new = *old;
    new->text = text;
  }
  return true;
}

void batch_clear(Batch *batch) {
  batch->entries.count = 0;
  batch->texts.count = 0;
  batch->step = LINE_READ;
}

void batch_free(Batch *batch) {
  array_free(&batch->entries);
  array_free(&batch->texts);
}
