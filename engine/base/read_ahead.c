#include "base/read_ahead.h"

#include "base/thread.h"

static size_t in_use(const ReadAhead *ring) {
  return ring->made - ring->done;
}

/* With the lock held. A thread that sleeps does so until half the slots are free, since each waking
 * costs the consumer a system call. */
static void await_room(ReadAhead *ring) {
  for (bool busy = ring->prepare; busy && in_use(ring) == ring->slots && !ring->stop;) {
    pthread_mutex_unlock(&ring->lock);
    busy = ring->prepare(ring->context);
    pthread_mutex_lock(&ring->lock);
  }
  while (in_use(ring) == ring->slots && !ring->stop)
    pthread_cond_wait(&ring->changed, &ring->lock);
}

static void *fill_all(void *argument) {
  ReadAhead *ring = argument;
  for (bool more = true; more;) {
    more = ring->fill(ring->context, ring->made % ring->slots);
    pthread_mutex_lock(&ring->lock);
    ring->made++;
    pthread_cond_signal(&ring->changed);
    if (more)
      await_room(ring);
    more &= !ring->stop;
    pthread_mutex_unlock(&ring->lock);
  }
  return NULL;
}

bool read_ahead_start(ReadAhead *ring) {
  ring->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  ring->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  return ring->running = thread_start(&ring->thread, fill_all, ring);
}

size_t read_ahead_take(ReadAhead *ring) {
  pthread_mutex_lock(&ring->lock);
  ring->done += ring->holding;
  ring->holding = true;
  if (in_use(ring) <= ring->slots / 2)
    pthread_cond_signal(&ring->changed);
  while (!in_use(ring))
    pthread_cond_wait(&ring->changed, &ring->lock);
  pthread_mutex_unlock(&ring->lock);
  return ring->done % ring->slots;
}

void read_ahead_stop(ReadAhead *ring) {
  if (!ring->running)
    return;
  pthread_mutex_lock(&ring->lock);
  ring->stop = true;
  pthread_cond_signal(&ring->changed);
  pthread_mutex_unlock(&ring->lock);
  pthread_join(ring->thread, NULL);
  pthread_cond_destroy(&ring->changed);
  pthread_mutex_destroy(&ring->lock);
  ring->running = false;
}
