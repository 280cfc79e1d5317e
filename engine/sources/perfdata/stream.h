/* Scans and orders a recording, and gives its kept records in batches. Like the scanner, it can run
 * on a second thread, and gives the same records in the same order if it does. */
#pragma once

#include "base/read_ahead.h"
#include "sources/perfdata/order.h"
#include "sources/perfdata/scan.h"

enum { PERFDATA_BATCHES = 16, PERFDATA_STRETCHES = 256 };

typedef struct PerfBatch {
  PerfOrdered records;
  PerfScanState state; /* what follows them */
  const Error *error;  /* of SCAN_FAILED */
  int64_t start;       /* of the recording, or NO_TIME while an earlier time may come */
  PerfProgress progress;
} PerfBatch;

typedef struct PerfStream {
  PerfScanner scanner;
  PerfStore store;
  PerfOrder order;
  int64_t start;
  PerfStretch stretch; /* the latest that was given to the order */
  /* Those scanned in spare time wait here, so that the order does not depend on timing. */
  PerfStretch waiting[PERFDATA_STRETCHES];
  size_t scanned;
  size_t ordered;
  PerfBatch batches[PERFDATA_BATCHES];
  bool threaded;
  ReadAhead ring;
} PerfStream;

/* Once the scanner has its inputs and the attrs say what is kept. False without memory. */
bool perfdata_stream_start(PerfStream *stream, const PerfAttrs *attrs, bool threaded);
/* The next batch, valid until the next call. After the last, the scanner is the caller's again. */
const PerfBatch *perfdata_stream_next(PerfStream *stream);
/* Leaves it zeroed, so it may be called again. */
void perfdata_stream_free(PerfStream *stream);
