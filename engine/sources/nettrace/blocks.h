/* A file is a header and a run of blocks. This hides how each format frames them. */
#pragma once

#include "base/cursor.h"
#include "io/reader.h"

/* Numbered as in format 6. */
typedef enum NetBlockKind {
  NET_BLOCK_END,
  NET_BLOCK_TRACE,
  NET_BLOCK_EVENTS,
  NET_BLOCK_METADATA,
  NET_BLOCK_SEQUENCE_POINT,
  NET_BLOCK_STACKS,
  NET_BLOCK_THREADS,
  NET_BLOCK_REMOVED_THREADS,
  NET_BLOCK_OTHER,
} NetBlockKind;

/* Valid until the next block is read. */
typedef struct NetBlock {
  NetBlockKind kind;
  uint64_t offset;
  Cursor body;
} NetBlock;

typedef enum NetStatus {
  NET_OK,
  NET_SHORT, /* the file ends first; nothing was consumed */
  NET_BAD,   /* `problem` says why */
} NetStatus;

typedef struct NetFile {
  Reader *reader;
  uint32_t version; /* 3, 4 (also for 5, which only adds optional parts) or 6 */
  uint32_t pointer_size;
  int32_t pid;
  int64_t ticks_per_second;
  int64_t sync_ticks;
  int64_t sync_unix; /* the same instant in ns since 1970, or NO_TIME */
  char problem[200];
} NetFile;

bool nettrace_has_magic(const uint8_t *head, size_t size);
/* Fills in a file of which only `reader` is set. */
NetStatus nettrace_read_header(NetFile *file);
NetStatus nettrace_read_block(NetFile *file, NetBlock *block);

/* Format 6 prefixes its UTF-8 strings with their length. */
static inline Cursor nettrace_counted_text(Cursor *cursor) {
  return cursor_slice(cursor, cursor_varint(cursor));
}

static inline bool nettrace_text_is(Cursor text, const char *expected) {
  return cursor_left(&text) == strlen(expected) && memcmp(text.at, expected, strlen(expected)) == 0;
}
