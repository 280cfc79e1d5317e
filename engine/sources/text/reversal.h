/* Gives lines back last first, for a log that was saved newest first. Lines that came from one
 * string of an export keep their order. All but the last few wait in a temporary file. */
#pragma once

#include "sources/text/lines.h"

typedef struct Reversal Reversal;

/* Failures are reported to `reader`. NULL with the error set. */
Reversal *reversal_open(Reader *reader);
void reversal_close(Reversal *reversal);

bool reversal_add(Reversal *reversal, const Line *line);
/* Once all are added. */
LineStep reversal_next(Reversal *reversal, Line *line);
