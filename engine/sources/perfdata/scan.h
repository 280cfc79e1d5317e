/* Walks the files of a recording in stretches, each of which ends with one of perf's rounds or
 * after a certain size. It
 * touches nothing of the engine, so it can run on a second thread if all its inputs are plain.
 *
 * In a round perf empties each CPU's buffer once. So when a round ends, nothing can still come that
 * is older than the newest record of the round before. */
#pragma once

#include <zstd.h>

#include "sources/perfdata/prefilter.h"

/* What one compressed record, of at most 64 KiB, may unpack to. */
enum { PERFDATA_UNPACKED_LIMIT = 256 << 20 };
enum { PERFDATA_STRETCH_SIZE = 1 << 20 };

typedef enum PerfScanState { SCAN_MORE, SCAN_IDLE, SCAN_END, SCAN_FAILED } PerfScanState;

/* How far a scan has come. */
typedef struct PerfProgress {
  int64_t last; /* as in PerfPrefilter */
  size_t input;
  uint64_t offset;
} PerfProgress;

typedef struct PerfStretch {
  PerfScanState state;
  PerfSegment *segments; /* the receiver's to free */
  int64_t settled;       /* every record up to this time has now been seen */
  int64_t first;         /* as in PerfPrefilter */
  PerfProgress progress;
} PerfStretch;

typedef struct PerfScanner {
  ARRAY(PerfInput) inputs;
  bool big_endian;
  bool follow;
  uint64_t described_until; /* the offset up to which the headers were read */

  PerfPrefilter prefilter;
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

PerfStretch perfdata_scan(PerfScanner *scanner);
void perfdata_scanner_free(PerfScanner *scanner);
