/* Names for addresses. A module's symbols are read when one of its frames is first asked about. */
#pragma once

#include "core/recording.h"

/* The function that holds the frame's address, from recording->strings. NULL if that is unknown,
 * and without memory, which also sets the recording's error. */
const char *symbols_name(Recording *recording, const Frame *frame);
