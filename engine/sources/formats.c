#include "sources/formats.h"

#include "sources/gotrace/gotrace.h"
#include "sources/nettrace/nettrace.h"
#include "sources/perfdata/perfdata.h"
#include "sources/tracedat/tracedat.h"
#include "sources/tracejson/tracejson.h"

/* Binary formats come first: their magic numbers are surer than any look at text. */
const SourceFormat *const source_formats[] = {
    &perfdata_format,
    &tracedat_format,
    &nettrace_format,
    &gotrace_format,
    &tracejson_format,
    NULL,
};
