#include "sources/jvmlog/timeline.h"

static int64_t on_timeline(const Timeline *timeline, int64_t unix) {
  int64_t to_unix = timeline->source->clock.to_unix;
  return unix == NO_TIME || to_unix == NO_TIME ? NO_TIME : time_between(to_unix, unix);
}

void timeline_restart(Timeline *timeline, int64_t origin, int64_t unix) {
  if (timeline->latest == NO_TIME)
    return;
  int64_t placed = on_timeline(timeline, unix);
  if (placed < timeline->latest) {
    placed = timeline->latest;
    source_warn(timeline->source, "holds several runs of a JVM; the log does not say how far "
                                  "apart, so they are laid end to end");
  }
  timeline->offset = time_between(origin, placed);
  timeline->latest = placed;
}
