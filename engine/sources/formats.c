#include "sources/formats.h"

#include "sources/gotrace/gotrace.h"
#include "sources/jfr/jfr.h"
#include "sources/links/links.h"
#include "sources/nettrace/nettrace.h"
#include "sources/perfdata/perfdata.h"
#include "sources/text/text.h"
#include "sources/tracedat/tracedat.h"
#include "sources/tracejson/tracejson.h"

/* Binary formats come first: their magic numbers are surer than any look at text. */
const SourceFormat *const source_formats[] = {
    &links_format,
    &perfdata_format,
    &tracedat_format,
    &nettrace_format,
    &jfr_format,
    &gotrace_format,
    &tracejson_format,
    &text_format, /* last: it reads on in search of a line that it knows */
    NULL,
};
