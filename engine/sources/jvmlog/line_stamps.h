/* The stamps by which repeated and swapped lines of HotSpot's logs are found, before a parser sees
 * them. Both are StampFinders, and take only what is at the very start of a line. */
#pragma once

#include "sources/text/stamp.h"

bool jvm_unified_stamp(void *context, const Line *line, LineStamp *stamp);
bool jvm_legacy_stamp(void *context, const Line *line, LineStamp *stamp);
