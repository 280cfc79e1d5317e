/* The source for trace-cmd's trace.dat, versions 6 and 7. */
#pragma once

#include "core/source.h"

extern const SourceFormat tracedat_format;
