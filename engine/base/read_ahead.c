#include "base/read_ahead.h"

static size_t in_use(const ReadAhead *ring) {
  return ring->made - ring->done;
}

/* With the lock held. A thread that sleeps does so until half the slots are free, since each waking
 * costs the consumer a system call. */
static void await_room(ReadAhead *ring) {
  for (bool busy = ring->prepare; busy && in_use(ring) == ring->slots && !ring->companion.stop;) {
    pthread_mutex_unlock(&ring->companion.lock);
    busy = ring->prepare(ring->context);
    pthread_mutex_lock(&ring->companion.lock);
  }
  while (in_use(ring) == ring->slots && !ring->companion.stop)
    pthread_cond_wait(&ring->companion.changed, &ring->companion.lock);
}

static void *fill_all(void *argument) {
  ReadAhead *ring = argument;
  for (bool more = true; more;) {
    more = ring->fill(ring->context, ring->made % ring->slots);
    pthread_mutex_lock(&ring->companion.lock);
    ring->made++;
    pthread_cond_signal(&ring->companion.changed);
    if (more)
      await_room(ring);
    more &= !ring->companion.stop;
    pthread_mutex_unlock(&ring->companion.lock);
  }
  return NULL;
}

bool read_ahead_start(ReadAhead *ring) {
  return companion_start(&ring->companion, fill_all, ring);
}

size_t read_ahead_take(ReadAhead *ring) {
  pthread_mutex_lock(&ring->companion.lock);
  ring->done += ring->holding;
  ring->holding = true;
  if (in_use(ring) <= ring->slots / 2)
    pthread_cond_signal(&ring->companion.changed);
  while (!in_use(ring))
    pthread_cond_wait(&ring->companion.changed, &ring->companion.lock);
  pthread_mutex_unlock(&ring->companion.lock);
  return ring->done % ring->slots;
}

void read_ahead_stop(ReadAhead *ring) {
  companion_stop(&ring->companion);
}
