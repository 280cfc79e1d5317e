/* A file is a run of chunks, each complete in itself. This finds them from their headers. */
#pragma once

#include "core/source.h"

enum { JFR_HEADER_SIZE = 68 };

#define JFR_DAMAGED "the file is damaged; copy or record it again"

/* One instant in both of a chunk's clocks, and the rate of its ticks. */
typedef struct JfrClock {
  int64_t unix_ns;
  int64_t ticks;
  int64_t per_second;
} JfrClock;

typedef struct JfrHeader {
  uint64_t offset;   /* in the file */
  uint64_t size;     /* of the part that the file holds */
  uint64_t metadata; /* from the chunk's start */
  int64_t start;
  int64_t end;
  JfrClock own_clock; /* as the header has it, which tells this chunk from all others */
  JfrClock clock;
  bool cut; /* its end is missing, so `metadata` and `end` cannot be trusted */
} JfrHeader;

typedef ARRAY(JfrHeader) JfrDirectory;

bool jfr_has_magic(const uint8_t *head, size_t size);
/* Lists the chunks by their start, and describes the source's clock and extent. */
bool jfr_read_directory(Source *source, JfrDirectory *directory);

static inline int64_t jfr_instant(const JfrClock *clock, int64_t ticks) {
  int64_t since = time_from_ticks(time_between(clock->ticks, ticks), clock->per_second);
  return time_add(clock->unix_ns, since);
}
