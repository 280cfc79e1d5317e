/* Has a second thread fill a ring of slots, a few ahead of their use. The slots are the caller's.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Relay {
  size_t slots; /* at least 2 */
  void *context;
  /* False when that slot is the last. */
  bool (*fill)(void *context, size_t slot);
  /* If set, is called while all slots are full, until it says false: that it has nothing to do. */
  bool (*prepare)(void *context);

  /* The relay's own. They start as zero. */
  bool running;
  bool holding; /* the taker has a slot */
  bool stop;
  size_t made;
  size_t done;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t changed;
} Relay;

/* False if no thread can be had. The relay must stay where it is. */
bool relay_start(Relay *relay);
/* Gives the previous slot back and waits for the next. Do not ask past the last. */
size_t relay_take(Relay *relay);
/* Waits for the thread, if there is one. */
void relay_stop(Relay *relay);
