/* A second thread that does one job at a time. It lives on between jobs, since Linux wakes a thread
 * on an idle CPU, but often starts a new one on the CPU of its creator. */
#pragma once

#include "base/companion.h"

/* A zeroed one has no thread yet. The struct must stay where it is. */
typedef struct Helper {
  void (*job)(void *argument); /* NULL while it is idle */
  void *argument;
  Companion companion;
} Helper;

/* The helper must be idle. False if no thread can be had. */
bool helper_give(Helper *helper, void (*job)(void *argument), void *argument);
/* Waits until it is idle. */
void helper_await(Helper *helper);
/* Waits for the job, and ends the thread. */
void helper_stop(Helper *helper);
