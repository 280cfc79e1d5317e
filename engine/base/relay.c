#include "base/relay.h"

#include "base/thread.h"

static size_t in_use(const Relay *relay) {
  return relay->made - relay->done;
}

/* With the lock held. A thread that sleeps does so until half the slots are free, since each waking
 * costs the taker a system call. */
static void await_room(Relay *relay) {
  for (bool busy = relay->prepare; busy && in_use(relay) == relay->slots && !relay->stop;) {
    pthread_mutex_unlock(&relay->lock);
    busy = relay->prepare(relay->context);
    pthread_mutex_lock(&relay->lock);
  }
  while (in_use(relay) == relay->slots && !relay->stop)
    pthread_cond_wait(&relay->changed, &relay->lock);
}

static void *fill_all(void *argument) {
  Relay *relay = argument;
  for (bool more = true; more;) {
    more = relay->fill(relay->context, relay->made % relay->slots);
    pthread_mutex_lock(&relay->lock);
    relay->made++;
    pthread_cond_signal(&relay->changed);
    if (more)
      await_room(relay);
    more &= !relay->stop;
    pthread_mutex_unlock(&relay->lock);
  }
  return NULL;
}

bool relay_start(Relay *relay) {
  relay->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  relay->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  return relay->running = thread_start(&relay->thread, fill_all, relay);
}

size_t relay_take(Relay *relay) {
  pthread_mutex_lock(&relay->lock);
  relay->done += relay->holding;
  relay->holding = true;
  if (in_use(relay) <= relay->slots / 2)
    pthread_cond_signal(&relay->changed);
  while (!in_use(relay))
    pthread_cond_wait(&relay->changed, &relay->lock);
  pthread_mutex_unlock(&relay->lock);
  return relay->done % relay->slots;
}

void relay_stop(Relay *relay) {
  if (!relay->running)
    return;
  pthread_mutex_lock(&relay->lock);
  relay->stop = true;
  pthread_cond_signal(&relay->changed);
  pthread_mutex_unlock(&relay->lock);
  pthread_join(relay->thread, NULL);
  pthread_cond_destroy(&relay->changed);
  pthread_mutex_destroy(&relay->lock);
  relay->running = false;
}
