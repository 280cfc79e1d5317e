/* Threads of the library's own. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The thread blocks all signals, so that the host's stay with the host's threads. */
static inline bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int failure = pthread_create(thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return !failure;
}
