/* The events that tell about the file: its process, what was turned on, and what was lost. */
#pragma once

#include "sources/jfr/chunk.h"

/* Call it once the chunk's constants are known. */
bool jfr_read_notices(JfrChunk *chunk);
