#include "os/usage.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/time.h"

static int64_t from_timeval(struct timeval time) {
  return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

void usage_convert(const struct rusage *from, int64_t usage[USAGE_FIELDS]) {
  usage[USAGE_USER_TIME] = from_timeval(from->ru_utime);
  usage[USAGE_SYSTEM_TIME] = from_timeval(from->ru_stime);
  usage[USAGE_CPU_TIME] = usage[USAGE_USER_TIME] + usage[USAGE_SYSTEM_TIME];
  usage[USAGE_MINOR_FAULTS] = from->ru_minflt;
  usage[USAGE_MAJOR_FAULTS] = from->ru_majflt;
  usage[USAGE_SWITCHES] = from->ru_nvcsw + from->ru_nivcsw;
}

static void read_own(int64_t usage[USAGE_FIELDS]) {
  /* Reading the clock also brings getrusage's times, which lag by up to a tick, up to date. */
  int64_t cpu_time = time_on(CLOCK_THREAD_CPUTIME_ID);
  struct rusage now;
  getrusage(RUSAGE_THREAD, &now);
  usage_convert(&now, usage);
  usage[USAGE_CPU_TIME] = cpu_time;
}

enum { PROC_FILE_SIZE = 1024 };

static bool read_proc(pid_t thread, const char *name, char text[PROC_FILE_SIZE]) {
  snprintf(text, PROC_FILE_SIZE, "/proc/%d/task/%d/%s", thread, thread, name);
  int file = open(text, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  ssize_t size = read(file, text, PROC_FILE_SIZE - 1);
  close(file);
  text[size > 0 ? size : 0] = '\0';
  return size > 0;
}

/* The number that follows so many spaces. */
static int64_t column(const char *text, int spaces) {
  for (; *text && spaces > 0; text++)
    spaces -= *text == ' ';
  return strtoll(text, NULL, 10);
}

/* The columns are those of proc_pid_stat(5), counted from the end of the thread's name, and of the
 * kernel's sched-stats page. Each turn on a CPU ends in one switch. */
static bool read_other(pid_t thread, int64_t usage[USAGE_FIELDS]) {
  char stat[PROC_FILE_SIZE];
  char schedstat[PROC_FILE_SIZE];
  if (!read_proc(thread, "stat", stat) || !read_proc(thread, "schedstat", schedstat))
    return false;
  const char *after_name = strrchr(stat, ')');
  if (!after_name)
    return false;
  int64_t tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
  usage[USAGE_MINOR_FAULTS] = column(after_name, 8);
  usage[USAGE_MAJOR_FAULTS] = column(after_name, 10);
  usage[USAGE_USER_TIME] = column(after_name, 12) * tick;
  usage[USAGE_SYSTEM_TIME] = column(after_name, 13) * tick;
  usage[USAGE_CPU_TIME] = column(schedstat, 0);
  usage[USAGE_SWITCHES] = column(schedstat, 2);
  return true;
}

bool usage_read(pid_t thread, int64_t usage[USAGE_FIELDS]) {
  if (thread)
    return read_other(thread, usage);
  read_own(usage);
  return true;
}
