/* The pass over a chunk's records. It touches nothing but the chunk, so that it can run on a second
 * thread while the chunk before is being delivered. */
#pragma once

#include "sources/jfr/chunk.h"

/* Counts the events of each type, indexes the constants, and lists the events of `listed` types in
 * the order of their ends. A failure is left in chunk->fault. */
void jfr_index(JfrChunk *chunk);
