/* With LIBPERF=no nothing opens, so there is never a list to work on. */
#include "os/events.h"

#include <errno.h>

EventList *events_open(const struct perf_event_attr *attrs, size_t count, bool grouped,
                       EventTarget target, EventRefusal *refusal) {
  (void)attrs, (void)count, (void)grouped, (void)target;
  *refusal = (EventRefusal){.code = ENOSYS};
  return NULL;
}

void events_close(EventList *list) {
  (void)list;
}

void events_close_on_exec(EventList *list) {
  (void)list;
}

void events_enable(EventList *list) {
  (void)list;
}

void events_disable(EventList *list) {
  (void)list;
}

int events_read(EventList *list, EventReading *readings) {
  (void)list, (void)readings;
  return ENOSYS;
}
