/* Runs a scanner on a second thread, a few batches ahead of their use. */
#pragma once

#include "sources/perfdata/scan.h"

typedef struct PerfAhead PerfAhead;

/* NULL if no thread can be had; the caller then scans by itself. */
PerfAhead *perfdata_ahead_start(PerfScanner *scanner);
/* Waits for the next batch. After the last one the scanner is the caller's again. */
PerfBatch perfdata_ahead_take(PerfAhead *ahead);
/* Accepts NULL. */
void perfdata_ahead_stop(PerfAhead *ahead);
