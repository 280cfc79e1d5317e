#include "os/events.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <perf/core.h>
#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void start_libperf(void) {
  libperf_init(NULL);
}

static bool add_events(EventList *list, const struct perf_event_attr *attrs, size_t count) {
  for (size_t i = 0; i < count; i++) {
    struct perf_event_attr attr = attrs[i];
    attr.size = sizeof attr;
    struct perf_evsel *event = perf_evsel__new(&attr);
    if (!event)
      return false;
    perf_evlist__add(list, event);
  }
  return true;
}

static bool set_target(EventList *list, EventTarget target) {
  struct perf_cpu_map *cpus = perf_cpu_map__new(target.cpus);
  struct perf_thread_map *threads =
      perf_thread_map__new_array((int)target.tid_count, (pid_t *)target.tids);
  bool made = cpus && threads;
  if (made)
    perf_evlist__set_maps(list, cpus, threads);
  perf_cpu_map__put(cpus);
  perf_thread_map__put(threads);
  return made;
}

static int open_event(struct perf_evsel *event) {
  return -perf_evsel__open(event, perf_evsel__cpus(event), perf_evsel__threads(event));
}

/* perf_evlist__open would not tell which event failed. */
static bool open_each(EventList *list, EventRefusal *refusal) {
  struct perf_evsel *event;
  perf_evlist__for_each_evsel(list, event) {
    refusal->code = open_event(event);
    /* The PMU of Apple's CPUs insists on this, and some others refuse it. */
    if (refusal->code == EOPNOTSUPP) {
      perf_evsel__attr(event)->exclude_guest = true;
      refusal->code = open_event(event);
    }
    if (refusal->code)
      return false;
    refusal->index++;
  }
  return true;
}

EventList *events_open(const struct perf_event_attr *attrs, size_t count, bool grouped,
                       EventTarget target, EventRefusal *refusal) {
  static pthread_once_t started = PTHREAD_ONCE_INIT;
  pthread_once(&started, start_libperf);

  *refusal = (EventRefusal){.code = ENOMEM};
  EventList *list = perf_evlist__new();
  if (list && add_events(list, attrs, count) && set_target(list, target)) {
    if (grouped)
      perf_evlist__set_leader(list);
    if (open_each(list, refusal))
      return list;
  }
  events_close(list);
  return NULL;
}

void events_close(EventList *list) {
  if (!list)
    return;
  perf_evlist__munmap(list);
  /* Deleting alone would leak the events' references to the CPU and thread maps. */
  perf_evlist__set_maps(list, NULL, NULL);
  perf_evlist__delete(list);
}

static bool holds(EventList *list, uint64_t id) {
  struct perf_evsel *event;
  perf_evlist__for_each_evsel(list, event) {
    struct perf_counts_values counts;
    if (perf_evsel__read(event, 0, 0, &counts) == 0 && counts.id == id)
      return true;
  }
  return false;
}

int events_each_descriptor(DescriptorVisit *visit, void *context) {
  DIR *descriptors = opendir("/proc/self/fd");
  if (!descriptors)
    return errno;
  int failure = 0;
  for (struct dirent *entry; !failure && (entry = readdir(descriptors));) {
    char target[32] = "";
    if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) < 0 ||
        strcmp(target, "anon_inode:[perf_event]") != 0)
      continue;
    int descriptor = (int)strtol(entry->d_name, NULL, 10);
    uint64_t id = 0;
    if (ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0)
      failure = visit(descriptor, id, context);
  }
  closedir(descriptors);
  return failure;
}

static int close_on_exec_if_held(int descriptor, uint64_t id, void *list) {
  if (holds(list, id))
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  return 0;
}

void events_close_on_exec(EventList *list) {
  events_each_descriptor(close_on_exec_if_held, list);
}

void events_enable(EventList *list) {
  perf_evlist__enable(list);
}

void events_disable(EventList *list) {
  perf_evlist__disable(list);
}

int events_read(EventList *list, EventReading *readings) {
  struct perf_evsel *event;
  perf_evlist__for_each_evsel(list, event) {
    struct perf_counts_values counts;
    int failure = perf_evsel__read(event, 0, 0, &counts);
    if (failure)
      return -failure;
    *readings++ = (EventReading){counts.val, counts.ena, counts.run};
  }
  return 0;
}
