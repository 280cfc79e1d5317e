/* What is kept of a chunk: its types and constants, and its wanted events by their ends. */
#pragma once

#include "base/helper.h"
#include "base/intern.h"
#include "base/thread.h"
#include "sources/jfr/directory.h"
#include "sources/jfr/metadata.h"
#include "sources/jfr/records.h"

enum { JFR_REMEMBERED_FIELDS = 16, JFR_PADDING = JFR_SURVEYED + JFR_VARINT_LIMIT };

typedef struct JfrEntry {
  int64_t time;
  uint32_t offset; /* of the record in `bytes` */
  uint32_t type;   /* its index among the metadata's */
} JfrEntry;

typedef ARRAY(JfrEntry) JfrEntries;

/* What the chunks of a file share. */
typedef struct JfrFile {
  Source *source;
  int descriptor;
  bool subscribed;  /* until then, chunks are read only to declare their events */
  Interner layouts; /* each has its Schema attached */
  int32_t pid;      /* the latest that a chunk gave */
  JfrEntries spare; /* for sorting the one chunk that is being indexed */
  Helper indexer;
} JfrFile;

/* A zeroed JfrChunk is empty. Loading another chunk into it reuses its memory. */
struct JfrChunk {
  JfrFile *file;
  JfrHeader header;
  /* The records that are needed: checkpoints, notices and wanted events. Once they are indexed,
   * JFR_PADDING zeros lie past their end. */
  Bytes bytes;
  JfrMetadata metadata;
  Arena threads; /* those that its events have named */
  int32_t pid;
  JfrEntries entries;
  size_t taken;
  ARRAY(uint32_t) notices; /* offsets of the events that tell about the file */
  uint64_t undescribed;    /* events whose type the metadata lacks */

  Bytes window;
  JfrFault fault;

  /* Where the first fields of the event that was taken last begin, and where it ends. */
  const uint8_t *fields[JFR_REMEMBERED_FIELDS];
  const uint8_t *event_end;
  size_t fields_found;
  size_t whole_varints; /* how many of its first fields are such */
  CacheGap gap;         /* before the next chunk, which a second thread may be indexing */
};

/* Reads a chunk's types and indexes its records, perhaps on a second thread. A cut chunk whose
 * metadata is lost has no types and no events. */
bool jfr_chunk_begin(JfrChunk *chunk, JfrFile *file, const JfrHeader *header, bool in_background);
/* Declares and counts the chunk's events. Before this, nothing else may use the chunk. */
bool jfr_chunk_complete(JfrChunk *chunk);
/* Starts a walk at an offset in the chunk. */
JfrWalk jfr_chunk_walk(JfrChunk *chunk, uint64_t offset);
/* Takes the next of `entries`. */
bool jfr_chunk_take(JfrChunk *chunk, Event *event);
void jfr_chunk_free(JfrChunk *chunk);

static inline Cursor jfr_chunk_at(const JfrChunk *chunk, size_t offset) {
  return cursor_over(chunk->bytes.items + offset, chunk->bytes.count - offset, true);
}
