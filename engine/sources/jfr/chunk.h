/* What is kept of a chunk: its types and constants, and its wanted events by their ends. */
#pragma once

#include "base/intern.h"
#include "sources/jfr/directory.h"
#include "sources/jfr/metadata.h"

/* What the chunks of a file share. */
typedef struct JfrFile {
  Source *source;
  Bytes window;
  Interner layouts; /* each has its Schema attached */
  int32_t pid;      /* the latest that a chunk gave */
} JfrFile;

typedef struct JfrEntry {
  int64_t time;
  uint32_t offset; /* of the record in `bytes` */
} JfrEntry;

typedef ARRAY(JfrEntry) JfrEntries;

/* A zeroed JfrChunk is empty. Loading another chunk into it reuses its memory. */
struct JfrChunk {
  JfrFile *file;
  JfrHeader header;
  Bytes bytes; /* the records that are needed: checkpoints, notices and wanted events */
  JfrMetadata metadata;
  int32_t pid;
  JfrEntries entries;
  JfrEntries spare; /* for sorting */
  size_t taken;
  ARRAY(uint32_t) notices; /* offsets of the events that tell about the file */
};

/* Reads a chunk, declares and counts its events, and lists those that are wanted. A cut chunk
 * whose metadata is lost has no types and no events. */
bool jfr_chunk_load(JfrChunk *chunk, JfrFile *file, const JfrHeader *header);
/* Takes the next of `entries`. */
bool jfr_chunk_take(JfrChunk *chunk, Event *event);
void jfr_chunk_free(JfrChunk *chunk);

static inline Cursor jfr_chunk_at(const JfrChunk *chunk, size_t offset) {
  return cursor_over(chunk->bytes.items + offset, chunk->bytes.count - offset, true);
}
