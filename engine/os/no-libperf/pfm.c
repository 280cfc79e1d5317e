#include "os/pfm.h"

bool pfm_encode(const char *name, struct perf_event_attr *attr, const char **problem) {
  (void)name, (void)attr;
  *problem = "CPU-specific names are left out by LIBPERF=no";
  return false;
}
