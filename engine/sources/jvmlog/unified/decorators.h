/* The bracketed fields before a message of a unified log. Any subset may be there, always in this
 * order: time, utctime, uptime, timemillis, uptimemillis, timenanos, uptimenanos, hostname, pid,
 * tid, level, tags. Several look alike, and are told apart by their company. */
#pragma once

#include "sources/jvmlog/text.h"

typedef enum Decorator {
  /* The clocks, the finest and steadiest first. */
  TIME_NANOS,
  UPTIME_NANOS,
  EITHER_NANOS,
  UPTIME,
  UPTIME_MILLIS,
  DATE,
  TIME_MILLIS,
  NO_CLOCK,
  PID,
  TID,
  EITHER_ID,
  DECORATOR_COUNT
} Decorator;

/* The decorators of one line. Places are counted back from the message, since an application's
 * output may precede them. */
typedef struct Layout {
  unsigned places[DECORATOR_COUNT]; /* from 1; 0 if it is absent */
  int64_t values[DECORATOR_COUNT];  /* NO_TIME if it is absent */
  Decorator clock;                  /* that gives the times */
} Layout;

/* `head` is the line up to its message. `is_first` says that the JVM wrote it as it started. */
Layout layout_learn(Text head, bool is_first);

/* What a line has in the places of a layout. Each is NO_TIME if the layout lacks it. */
typedef struct Stamp {
  int64_t time;
  int64_t pid;
  int64_t tid;
  int64_t either_id;
} Stamp;

/* False if the line has another layout. */
bool layout_read(const Layout *layout, Text head, Stamp *stamp);

/* These are of the line that the layout was learnt from, or NO_TIME. */
int64_t layout_uptime(const Layout *layout);
int64_t layout_unix_time(const Layout *layout);

static inline bool layout_counts_uptime(const Layout *layout) {
  return layout->clock == UPTIME_NANOS || layout->clock == UPTIME || layout->clock == UPTIME_MILLIS;
}
