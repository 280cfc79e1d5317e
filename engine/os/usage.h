/* What the kernel accounts to every thread, with no permission needed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

typedef enum UsageField {
  USAGE_CPU_TIME,
  USAGE_USER_TIME,
  USAGE_SYSTEM_TIME,
  USAGE_MINOR_FAULTS,
  USAGE_MAJOR_FAULTS,
  USAGE_SWITCHES,
  USAGE_FIELDS
} UsageField;

void usage_convert(const struct rusage *from, int64_t usage[USAGE_FIELDS]);
/* Thread 0 is the calling one. Another's times are exact only while it sleeps. */
bool usage_read(pid_t thread, int64_t usage[USAGE_FIELDS]);
