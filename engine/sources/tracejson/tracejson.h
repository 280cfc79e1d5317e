/* The Trace Event Format: the JSON that Node and Chrome write. */
#pragma once

#include "core/source.h"

extern const SourceFormat tracejson_format;
