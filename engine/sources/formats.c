#include "sources/formats.h"

/* Binary formats come first: their magic numbers are surer than any look at text. */
const SourceFormat *const source_formats[] = {
    NULL,
};
