/* Has a second thread fill a ring of slots, a few ahead of their use. The slots are the caller's.
 */
#pragma once

#include <stddef.h>

#include "base/companion.h"

typedef struct ReadAhead {
  size_t slots; /* at least 2 */
  void *context;
  /* False when that slot is the last. */
  bool (*fill)(void *context, size_t slot);
  /* If set, is called while all slots are full, until it says false: that it has nothing to do. */
  bool (*prepare)(void *context);

  /* The rest is private, and starts as zero. */
  bool holding; /* the consumer has a slot */
  size_t made;
  size_t done;
  Companion companion;
} ReadAhead;

/* False if no thread can be had. The struct must stay where it is. */
bool read_ahead_start(ReadAhead *ring);
/* Gives the previous slot back and waits for the next. Do not ask past the last. */
size_t read_ahead_take(ReadAhead *ring);
/* Waits for the thread, if there is one. */
void read_ahead_stop(ReadAhead *ring);
