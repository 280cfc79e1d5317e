/* `perf record --threads` writes a directory: the header is in `data`, and each of its threads puts
 * bare records in a `data.N`. */
#pragma once

#include "sources/perfdata/scan.h"

enum { PERFDATA_FILE_LIMIT = 1 << 14 };

/* Opens those files and adds them to the scanner's inputs. */
bool perfdata_open_directory(Source *source, PerfScanner *scanner);
