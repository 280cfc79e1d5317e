/* A thread that works beside its owner, with the lock and the signal that the two share. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A zeroed one has no thread. The struct must stay where it is. */
typedef struct Companion {
  bool running;
  bool stop; /* under the lock; asks the thread to return */
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t changed;
} Companion;

/* False if no thread can be had. */
bool companion_start(Companion *companion, void *(*run)(void *), void *argument);
/* Sets `stop` and waits for the thread, if there is one. */
void companion_stop(Companion *companion);
