/* .NET EventPipe traces: .netperf (format 3) and .nettrace (formats 4 to 6). The formats are
 * specified in microsoft/perfview, under src/TraceEvent/EventPipe/. */
#pragma once

#include "core/source.h"

extern const SourceFormat nettrace_format;
