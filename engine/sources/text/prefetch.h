/* Reads a file's lines on a second thread, and hands over those that hold a keyword. */
#pragma once

#include "core/recording.h"
#include "sources/text/lines.h"

typedef struct Prefetch Prefetch;

/* `lines` and its reader are the thread's until prefetch_stop. NULL if there can be no thread. */
Prefetch *prefetch_start(Recording *recording, LineReader *lines, const Keywords *keywords);
/* As lines_next. The last line always comes, though without its text if it holds no keyword. */
LineStep prefetch_next(Prefetch *prefetch, Line *line, Found *found);
void prefetch_stop(Prefetch *prefetch);
