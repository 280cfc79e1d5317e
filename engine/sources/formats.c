#include "sources/formats.h"

#include "sources/nettrace/nettrace.h"

/* Binary formats come first: their magic numbers are surer than any look at text. */
const SourceFormat *const source_formats[] = {
    &nettrace_format,
    NULL,
};
