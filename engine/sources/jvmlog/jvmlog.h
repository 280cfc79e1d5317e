/* HotSpot's GC logs. Both forms give the same raw events, which records.h lists. */
#pragma once

#include "sources/text/parser.h"

/* -Xlog:gc, JDK 9 and later: "[decorators] GC(id) message". */
extern const LineParser jvm_unified_parser;
/* -XX:+PrintGC and -XX:+PrintGCDetails, up to JDK 8: "date: uptime: [GC ..., 0.01 secs]". */
extern const LineParser jvm_legacy_parser;
