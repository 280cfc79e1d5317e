/* What a perf.data says about itself. The file form has it in sections before and after the
 * records, the pipe form in its first records. The format is described in perf's
 * Documentation/perf.data-file-format.txt. */
#pragma once

#include "sources/perfdata/attrs.h"
#include "sources/perfdata/spaces.h"
#include "sources/tracefmt/tracefmt.h"

enum { PERFDATA_SECTION_LIMIT = 256 << 20 };

typedef enum PerfFeature {
  FEATURE_TRACING_DATA = 1,
  FEATURE_BUILD_ID = 2,
  FEATURE_HOSTNAME = 3,
  FEATURE_ARCH = 6,
  FEATURE_EVENT_DESC = 12,
  FEATURE_AUXTRACE = 18,
  FEATURE_STAT = 19,
  FEATURE_DIR_FORMAT = 24,
  FEATURE_CLOCK_DATA = 29,
} PerfFeature;

typedef struct PerfHeader {
  Source *source;
  PerfAttrs attrs;
  TraceFormats formats;
  PerfSpaces spaces;
  int descriptor; /* as in PerfInput */
  uint64_t data_start;
  uint64_t data_end;
  uint64_t described_until;
  bool in_directory; /* the samples are in data.N files beside it */
  bool complete;     /* false while a followed file has yet to describe its events */
} PerfHeader;

bool perfdata_detect(Source *source, const uint8_t *head, size_t size);
/* Consumes nothing, and can be repeated until the header is complete. */
bool perfdata_read_header(PerfHeader *header);
void perfdata_header_free(PerfHeader *header);

bool perfdata_uses_feature(uint64_t feature);
bool perfdata_read_feature(PerfHeader *header, uint64_t feature, Cursor bytes, uint64_t offset);
/* Takes in a record of the pipe form, with the bytes that follow some of them. */
bool perfdata_read_header_record(PerfHeader *header, const PerfRecord *record, Cursor appendix,
                                 uint64_t offset);
