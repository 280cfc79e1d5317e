/* Reads the records of one CPU from the pages of the kernel's ring buffer, whose layout is in its
 * include/linux/ring_buffer.h. */
#pragma once

#include "sources/tracedat/file.h"

enum { TRACEDAT_BUFFERS_LIMIT = 1 << 30, TRACEDAT_UNKNOWN_LOSS = -1 };

typedef struct TracePages {
  TraceExtent extent;
  uint64_t offset;       /* of the next block */
  uint64_t block_offset; /* of this one */
  uint32_t chunks_left;
  Bytes buffer;
  Cursor block; /* the pages after this one */
  Cursor page;  /* the records after this one */
  bool cut;

  /* The current record. */
  uint64_t ticks;
  Cursor payload;
  int64_t lost; /* just before it: a number, 0 or TRACEDAT_UNKNOWN_LOSS. The reader clears it. */
} TracePages;

/* Starts, or starts again, before the first record. */
void tracedat_pages_rewind(TracePages *pages, TraceExtent extent);
/* Gives SOURCE_EVENT, SOURCE_END or SOURCE_FAILED. *memory is the size of all CPUs' buffers. */
SourceStep tracedat_pages_next(TracePages *pages, TraceFile *file, size_t *memory);
