/* Ranges of addresses in the processes of a trace. */
#pragma once

#include "base/array.h"

typedef struct NetRange {
  int32_t pid;
  uint64_t start;
  uint64_t size;
  uint64_t mapping; /* the id of the mapping that it is, or lies in */
  const char *name; /* from recording->strings; NULL for a mapping */
} NetRange;

typedef ARRAY(NetRange) NetRanges;

void nettrace_ranges_sort(NetRanges *ranges);
/* Once sorted: the range of that process that holds the address, or NULL. */
const NetRange *nettrace_range_at(const NetRanges *ranges, int32_t pid, uint64_t address);
