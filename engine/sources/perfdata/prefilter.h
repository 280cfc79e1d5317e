/* Counts kernel records and packs those that are kept into segments. */
#pragma once

#include <stdatomic.h>

#include "sources/perfdata/input.h"
#include "sources/perfdata/segments.h"

typedef struct PerfPrefilter {
  const PerfAttrs *attrs;
  PerfStore *store;
  Error *error;
  /* By record type, then of samples by attr, then of samples of no known event. Only the scanning
   * thread writes them. */
  _Atomic uint64_t *counts;
  int64_t first;         /* the earliest time so far, or INT64_MAX */
  int64_t last;          /* the latest, or 0 */
  PerfSegment *segments; /* in file order */
  PerfSegment *newest;
  int64_t times[PERFDATA_RUN_LIMIT]; /* of the run at hand */
  uint32_t offsets[PERFDATA_RUN_LIMIT];
} PerfPrefilter;

static inline size_t perfdata_count_index(const PerfAttrs *attrs, const PerfAttr *attr) {
  return RECORD_KERNEL_TYPES + (attr ? attr->index : attrs->list.count);
}

bool perfdata_prefilter_start(PerfPrefilter *prefilter, const PerfAttrs *attrs, PerfStore *store,
                              Error *error);
/* Steps over at most a window of records, and stops at one that is partial, damaged or perf's own.
 * `origin` is the input at whose offset they lie, or NULL if they were unpacked. On failure
 * `records` is at the culprit. */
bool perfdata_prefilter(PerfPrefilter *prefilter, Cursor *records, const PerfInput *origin);
void perfdata_prefilter_free(PerfPrefilter *prefilter);
