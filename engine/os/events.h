/* Opens the kernel's perf events. libperf/ implements this, and no-libperf/ refuses with ENOSYS. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* libperf's own list, so that the code in libperf/ can map its ring buffers. */
typedef struct perf_evlist EventList;

typedef struct EventTarget {
  const pid_t *tids; /* 0 is the calling thread; a lone -1 is every thread on the CPUs */
  size_t tid_count;
  const char
      *cpus; /* "0-3,8"; NULL, all that are online; or EVENTS_ANY_CPU, which follows the threads */
} EventTarget;

#define EVENTS_ANY_CPU ""

typedef struct EventRefusal {
  int code;     /* an errno */
  size_t index; /* of the attribute that was refused */
} EventRefusal;

/* Opens each attribute on every thread and CPU of the target; `grouped` makes the first the leader
 * of the others. The descriptors are not close-on-exec: fork a command first. NULL on a refusal. */
EventList *events_open(const struct perf_event_attr *attrs, size_t count, bool grouped,
                       EventTarget target, EventRefusal *refusal);
void events_close(EventList *list);

/* For a list that stays open while others may fork. Its read_format must have PERF_FORMAT_ID. */
void events_close_on_exec(EventList *list);

/* libperf hides its descriptors, so this finds the process's own and tells each one's event id. It
 * stops when `visit` returns an errno, and returns that or 0. */
typedef int DescriptorVisit(int descriptor, uint64_t id, void *context);
int events_each_descriptor(DescriptorVisit *visit, void *context);

void events_enable(EventList *list);
void events_disable(EventList *list);

typedef struct EventReading {
  uint64_t value;
  uint64_t enabled; /* ns; this and the rest are 0 unless read_format asks for them */
  uint64_t running;
} EventReading;

/* Fills one reading per attribute, from the target's first thread and CPU. Returns 0 or an errno.
 */
int events_read(EventList *list, EventReading *readings);
