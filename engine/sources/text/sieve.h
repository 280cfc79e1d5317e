/* Reads a file's lines on a second thread, and hands over those that hold a needle. */
#pragma once

#include "core/recording.h"
#include "sources/text/lines.h"

typedef struct Sieve Sieve;

/* `lines` and its reader are the thread's until sieve_stop. NULL if there can be no thread. */
Sieve *sieve_start(Recording *recording, LineReader *lines, const Needles *needles);
/* As lines_next. The last line always comes, though without its text if it holds no needle. */
LineStep sieve_next(Sieve *sieve, Line *line, Found *found);
void sieve_stop(Sieve *sieve);
