/* Copies of the lines that a format wants, with their stamps. Lines are gathered in batches so that
 * they can be compared with their neighbours, and handed from one thread to another. */
#pragma once

#include "sources/text/log_file.h"
#include "sources/text/stamp.h"

/* A line, or a block of lines without a keyword. */
typedef struct Entry {
  size_t text; /* an offset in the batch's texts */
  uint32_t size;
  uint32_t at; /* where in the line its keyword is */
  const Keyword *keyword;
  uint64_t line_number;
  uint64_t sender;
  LineStamp stamp;
  uint32_t block_lines; /* 0 for a single line */
  bool is_stamped;
  bool is_dropped;
  bool unfinished;
  bool overlong;
} Entry;

typedef struct Batch {
  ARRAY(Entry) entries;
  Bytes texts;
  LineStep step; /* what follows it */
} Batch;

/* Which lines a format wants, and how they are stamped. */
typedef struct Selection {
  const Keywords *keywords;
  bool with_prefix;  /* what looks like a collector's prefix is the format's own */
  bool single_lines; /* else the lines between those with a keyword are kept too */
  StampFinder stamp; /* may be NULL */
  void *stamp_context;
  int64_t jitter;
} Selection;

/* Adds a file's lines to a batch. */
typedef struct BatchWriter {
  LogFile *file;
  const Selection *selection;
  Batch *batch;
  bool avoids_blocks; /* each line becomes an entry */
  Entry passed;       /* the last line without its text, if it was not kept; else zeros */
} BatchWriter;

/* Reads on a little, which may add no entry. False once the batch's step is not LINE_READ. */
bool batch_extend(BatchWriter *writer);
/* The entry at `index`, for which it may read ahead. NULL at the end, or if it is too far off.
 * Pointers to other entries become invalid. */
const Entry *batch_look_ahead(BatchWriter *writer, size_t index);

/* Appends the entries of `from`, from the index `first` on. False without memory. */
bool batch_append(Batch *batch, const Batch *from, size_t first);
void batch_clear(Batch *batch);
void batch_free(Batch *batch);

static inline const char *batch_text(const Batch *batch, const Entry *entry) {
  return entry->size ? (const char *)batch->texts.items + entry->text : "";
}
