/* What a trace.dat says about itself, and where each CPU's pages lie. The format is described in
 * trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). */
#pragma once

#include "sources/tracefmt/tracefmt.h"

enum {
  TRACEDAT_SECTION_LIMIT = 64 << 20,
  TRACEDAT_PAGE_LIMIT = 1 << 20,
  TRACEDAT_EXTENT_LIMIT = 1 << 16,
  TRACEDAT_REREAD_LIMIT = 16,
  TRACEDAT_CLOCK_SIZE = 32,
};

#define TRACEDAT_RESTORE_ADVICE                                                                    \
  "if trace-cmd was stopped, `trace-cmd restore` rebuilds it from the .cpuN files left beside it"

typedef enum TraceCompression { TRACE_PLAIN, TRACE_ZSTD, TRACE_ZLIB } TraceCompression;

/* The pages of one CPU of one instance. */
typedef struct TraceExtent {
  uint64_t offset;
  uint64_t size;
  uint32_t page_size;
  int32_t cpu;
  bool compressed;
} TraceExtent;

typedef struct TraceFile {
  Source *source;
  TraceFormats formats;
  TraceCompression compression;
  ARRAY(TraceExtent) extents;
  char clock[TRACEDAT_CLOCK_SIZE]; /* "" if the file does not say */
  int64_t time_offset;
  uint32_t tick_multiplier; /* 0: the clock is not converted */
  uint32_t tick_shift;
  uint64_t overwritten; /* events, by the kernel's statistics */
  uint64_t loaded;      /* bytes so far */
  Bytes packed;
  void *zstd;
} TraceFile;

/* All return false with the error set. */
bool tracedat_read_version6(TraceFile *file);
bool tracedat_read_version7(TraceFile *file, Cursor rest);

/* Reads bytes into `buffer`. Where the file ends first, `bytes` has what there is, and has failed.
 */
bool tracedat_load(TraceFile *file, uint64_t offset, uint64_t size, Bytes *buffer, Cursor *bytes);
/* The same for two 32-bit sizes and compressed data, past which *offset moves. */
bool tracedat_load_packed(TraceFile *file, uint64_t *offset, Bytes *buffer, Cursor *bytes);
bool tracedat_unreadable(const TraceFile *file, uint64_t offset, const char *what);
bool tracedat_refuse_latency(const TraceFile *file, uint64_t offset);
/* Marks the file as cut: trace-cmd was stopped before it had indexed all its pages. */
void tracedat_unfinished(const TraceFile *file);

/* Skips an empty one. `clock` is the name of its clock, or "". */
bool tracedat_add_extent(TraceFile *file, TraceExtent extent, const char *clock);
/* Takes in an option that both versions share, and ignores any other. */
void tracedat_read_option(TraceFile *file, uint16_t id, Cursor data);
/* Lines of "TID NAME". */
bool tracedat_read_names(TraceFile *file, Cursor text);
void tracedat_file_free(TraceFile *file);
