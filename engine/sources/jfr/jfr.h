/* Java Flight Recorder files, as written by OpenJDK 8 and later and by async-profiler.
 * Times are Unix ns, and an event is delivered at its end. */
#pragma once

#include "core/source.h"

extern const SourceFormat jfr_format;
