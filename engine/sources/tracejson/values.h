/* Decodes the JSON values that scripts ask for. */
#pragma once

#include "core/source.h"
#include "sources/tracejson/scan.h"

/* The result points into `json` or the recording's scratch memory. nil if it is absent or not
 * valid JSON; without memory the source fails too. */
Value tracejson_value(Source *source, JsonText json);
/* A number of microseconds, in ns; NO_TIME for anything else. */
int64_t tracejson_microseconds(Source *source, JsonText json);
/* A pid or tid, or NO_ID. */
int32_t tracejson_id(Source *source, JsonText json);
