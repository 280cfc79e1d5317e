/* The lines of a log in the order in which they were written, and each of them once. It goes on
 * from one file of the log to the next. A zeroed Sequence has seen nothing. */
#pragma once

#include "sources/text/reorder.h"

/* Lines of the current file that were not as the program wrote them. */
typedef struct Irregular {
  uint64_t count;
  uint64_t first; /* its number */
} Irregular;

typedef struct Sequence {
  Selection selection;
  Repeats repeats;
  Reorder reorder;

  Batch held;       /* back from the last batch, in case a late line belongs among them */
  size_t judged;    /* of the entries; the others were only looked at */
  size_t moving_to; /* 1 + the place of the next line of a late record, or 0 */

  Irregular repeated;
  Irregular moved;
  Irregular misplaced;
} Sequence;

/* Replaces the batch's entries by the file's next ones, and sets its step. */
void sequence_fill(Sequence *sequence, LogFile *file, Batch *batch);
void sequence_free(Sequence *sequence);
