#include "base/companion.h"

#include "base/thread.h"

bool companion_start(Companion *companion, void *(*run)(void *), void *argument) {
  *companion = (Companion){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
  return companion->running = thread_start(&companion->thread, run, argument);
}

void companion_stop(Companion *companion) {
  if (!companion->running)
    return;
  pthread_mutex_lock(&companion->lock);
  companion->stop = true;
  pthread_cond_signal(&companion->changed);
  pthread_mutex_unlock(&companion->lock);
  pthread_join(companion->thread, NULL);
  pthread_cond_destroy(&companion->changed);
  pthread_mutex_destroy(&companion->lock);
  companion->running = false;
}
