/* Threads of the library's own. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Lies between what one thread writes and what another uses. If those shared a cache line, each
 * write would take it from the other CPU. CPUs fetch lines in pairs. */
typedef struct CacheGap {
  char bytes[128];
} CacheGap;

/* Whether an input is large enough to repay a second thread. A fuzzer's never would be. */
static inline bool thread_is_worthwhile(uint64_t size, uint64_t least) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  least = 0;
#endif
  return size >= least;
}

/* The thread blocks all signals, so that the host's stay with the host's threads. */
static inline bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int failure = pthread_create(thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return !failure;
}
