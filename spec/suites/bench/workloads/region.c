/* Prints the ns that an empty region takes: its bare system calls, then gcm_begin and gcm_end,
 * then those with the evaluation of the metrics `duration` and `counters`. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "gcm.h"

/* A push after each batch makes gcm evaluate the regions that it has stored. */
enum { BATCH = 1000, BATCHES = 200, COUNTERS = 3 };

static const char COUNTER_NAMES[] = "page-faults:u,cpu-clock:u,task-clock:u";
static const unsigned CONFIGS[COUNTERS] = {PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_CPU_CLOCK,
                                           PERF_COUNT_SW_TASK_CLOCK};

static double read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void require(int holds, const char *why) {
  if (!holds) {
    fprintf(stderr, "%s\n", why);
    exit(1);
  }
}

static int open_counter(unsigned config) {
  struct perf_event_attr attr = {.size = sizeof attr,
                                 .type = PERF_TYPE_SOFTWARE,
                                 .config = config,
                                 .inherit = 1,
                                 .exclude_kernel = 1,
                                 .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                PERF_FORMAT_TOTAL_TIME_RUNNING};
  long descriptor = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
  require(descriptor >= 0, "perf_event_open is refused");
  return (int)descriptor;
}

static void bare_batch(const int *counters) {
  uint64_t reading[3];
  for (int edge = 0; edge < 2 * BATCH; edge++) {
    for (int i = 0; i < COUNTERS; i++)
      require(read(counters[i], reading, sizeof reading) > 0, "a counter cannot be read");
    read_clock(CLOCK_MONOTONIC);
  }
}

static void gcm_batch(gcm *engine) {
  for (int i = 0; i < BATCH; i++)
    require(gcm_begin(engine) == GCM_OK && gcm_end(engine, 1) == GCM_OK, gcm_error(engine));
}

int main(void) {
  int counters[COUNTERS];
  for (int i = 0; i < COUNTERS; i++)
    counters[i] = open_counter(CONFIGS[i]);
  gcm *engine = gcm_new(NULL);
  require(!gcm_load(engine, "duration") && !gcm_load(engine, "counters") &&
              !gcm_configure(engine, "counters", COUNTER_NAMES),
          gcm_error(engine));
  double bare = 0;
  double regions = 0;
  double evaluation = 0;
  /* The first batch opens the counters and is left out. */
  for (int batch = -1; batch < BATCHES; batch++) {
    double start = read_clock(CLOCK_THREAD_CPUTIME_ID);
    bare_batch(counters);
    double after_bare = read_clock(CLOCK_THREAD_CPUTIME_ID);
    gcm_batch(engine);
    double after_regions = read_clock(CLOCK_THREAD_CPUTIME_ID);
    require(gcm_push(engine, "batch", NULL, 0) == GCM_OK, gcm_error(engine));
    if (batch >= 0) {
      bare += after_bare - start;
      regions += after_regions - after_bare;
      evaluation += read_clock(CLOCK_THREAD_CPUTIME_ID) - after_regions;
    }
  }
  require(gcm_finish(engine, NULL) == GCM_OK, gcm_error(engine));
  gcm_free(engine);
  double count = (double)BATCH * BATCHES;
  printf("%.0f %.0f %.0f\n", bare / count, regions / count, (regions + evaluation) / count);
  return 0;
}
