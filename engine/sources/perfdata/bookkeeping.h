/* The records beside the samples. They keep the threads' names and the address spaces current, and
 * most are auxiliary events too. */
#pragma once

#include "sources/perfdata/samples.h"

typedef struct PerfBookkeeping {
  PerfHeader *header;
  Schema *schemas[RECORD_KERNEL_TYPES]; /* by record type */
  Value values[4];
  uint64_t lost_in_gaps;
  uint64_t lost_in_summary;
  uint64_t lost_by_hardware;
} PerfBookkeeping;

bool perfdata_bookkeeping_declare(PerfBookkeeping *books, PerfHeader *header);
/* The types of record that it needs, as bits. */
uint64_t perfdata_bookkeeping_types(const PerfBookkeeping *books);
PerfOutcome perfdata_bookkeeping_event(PerfBookkeeping *books, const PerfItem *item, Event *event);
