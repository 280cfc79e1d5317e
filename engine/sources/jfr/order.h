/* Each thread writes its events in time order, a buffer at a time, so a chunk is a few long runs.
 */
#pragma once

#include "sources/jfr/chunk.h"

/* Sorts by time and keeps the order of equals; may swap the two arrays. False without memory. */
bool jfr_order(JfrEntries *entries, JfrEntries *spare);
