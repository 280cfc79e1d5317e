/* Walks the files of a recording in batches, which mostly end with one of perf's rounds. It
 * touches nothing of the engine, so it can run on a second thread if all its inputs are plain.
 *
 * In a round perf empties each CPU's buffer once. So when a round ends, nothing can still come that
 * is older than the newest record of the round before. */
#pragma once

#include <zstd.h>

#include "sources/perfdata/sift.h"

/* What one compressed record, of at most 64 KiB, may unpack to. */
enum { PERFDATA_UNPACKED_LIMIT = 256 << 20 };

typedef enum PerfScanState { SCAN_MORE, SCAN_IDLE, SCAN_END, SCAN_FAILED } PerfScanState;

typedef struct PerfBatch {
  PerfScanState state;
  PerfSegment *segments; /* the receiver's to free */
  int64_t settled;       /* every record up to this time has now been seen */
  int64_t first;         /* as in PerfSifter */
  int64_t last;
  size_t input; /* how far the scan has come */
  uint64_t offset;
} PerfBatch;

typedef struct PerfScanner {
  ARRAY(PerfInput) inputs;
  bool big_endian;
  bool follow;
  uint64_t described_until; /* the offset up to which the headers were read */
  uint64_t least_batch;     /* in bytes of input */
  atomic_bool stop;
  /* If set, is called when memory is full, and may wait for segments to be freed. */
  void (*await_room)(void *context);
  void *context;

  PerfSifter sifter;
  size_t current;
  int64_t round_last; /* the newest time when the last round ended */
  int64_t settled;
  uint64_t round_offset; /* where it ended */
  uint64_t idle_offset;
  ZSTD_DStream *zstd;
  uint8_t *unpacked; /* begins with the part of a record that the last compressed one left */
  size_t unpacked_size;
  Error error; /* is about the current input's offset */
} PerfScanner;

PerfBatch perfdata_scan(PerfScanner *scanner);
void perfdata_scanner_free(PerfScanner *scanner);
