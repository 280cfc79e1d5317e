/* Finds the lines that a log holds a second time: each line twice, a stretch that was sent again,
 * or parts that overlap. It remembers a hash of each stamped line, and searches those only for a
 * line whose stamp does not move on. A zeroed Repeats has seen nothing. */
#pragma once

#include "base/map.h"
#include "sources/text/batch.h"

enum { REPEAT_MEMORY = 1 << 21 };

/* How a line's stamp compares with the latest of its stream. */
typedef enum Advance {
  ADVANCE_FORWARD,
  ADVANCE_NONE,
  ADVANCE_JITTER, /* back, by no more than a sound log does */
  ADVANCE_BACK,   /* also for the first line of a stream */
} Advance;

typedef struct Repeats {
  ARRAY(uint32_t) hashes; /* up to REPEAT_MEMORY, of the stamped lines that were kept */
  uint64_t searched;      /* how many have been compared, less an allowance for each line */
  uint32_t previous;      /* the hash of the entry before, or 0 */
  bool starts_file;       /* the next stamped line does */
  bool follows_start;     /* the last remembered line was the first of a run or a file */
  bool is_doubled;        /* lines come twice in a row */

  /* An older part that comes after a newer one runs into that one's start with stamps that move on.
   * So the first lines of each run are kept apart, each with 1 + its index. */
  Map starts;
  bool awaits_unique; /* the current run has had no line with a measurement yet */

  size_t expected; /* inside a repeated stretch, the index of the hash that comes next; else 0 */
  /* The hashes of the lines without a stamp that followed the last stamped one, and how many of
   * them may still come again after such a stretch. */
  ARRAY(uint32_t) trailing;
  size_t echoes;
} Repeats;

/* Whether the entry at `index` repeats an earlier one; if not, it is remembered. Call it for each
 * entry in turn. `latest` is the time of the stream's latest line. */
bool repeats_check(Repeats *repeats, BatchWriter *writer, size_t index, Advance advance,
                   int64_t latest);
/* Call it when the input ends after `end` entries, since what comes next may repeat them. */
void repeats_note_trailing(Repeats *repeats, const BatchWriter *writer, size_t end);
/* A repeated stretch ends with its file. */
void repeats_start_file(Repeats *repeats);
void repeats_free(Repeats *repeats);

/* Whether it must see each of the next lines, and not blocks of them. */
static inline bool repeats_needs_lines(const Repeats *repeats) {
  return repeats->expected || repeats->echoes || repeats->is_doubled;
}
