/* Go's execution traces, from Go 1.22 on. */
#pragma once

#include "core/source.h"

extern const SourceFormat gotrace_format;
