/* The perf.data source. Records go this way:
 *
 *   input → scan (rounds, zstd) → prefilter → segments → order → samples, bookkeeping → events
 *
 * All up to the segments may run ahead on a second thread. */
#pragma once

#include "core/source.h"

extern const SourceFormat perfdata_format;
