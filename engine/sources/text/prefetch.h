/* Hands out the lines of a sequence's batches, which a second thread may fill ahead of their use.
 */
#pragma once

#include "core/recording.h"
#include "sources/text/sequence.h"

typedef struct Prefetch Prefetch;

/* With a thread, the sequence and the file are that thread's until prefetch_next gives something
 * other than LINE_READ. NULL with the error set. */
Prefetch *prefetch_start(Recording *recording, Sequence *sequence, LogFile *file, bool with_thread);
/* Gives the next line that holds a keyword, or with `wants_any` the very next. Other lines may come
 * too. It sets *found as far as that is known. */
LineStep prefetch_next(Prefetch *prefetch, bool wants_any, Line *line, Found *found);
void prefetch_stop(Prefetch *prefetch);
