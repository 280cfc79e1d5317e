#include "base/helper.h"

#include "base/thread.h"

static void *do_jobs(void *argument) {
  Helper *helper = argument;
  pthread_mutex_lock(&helper->lock);
  while (helper->job || !helper->stop) {
    if (!helper->job) {
      pthread_cond_wait(&helper->changed, &helper->lock);
      continue;
    }
    pthread_mutex_unlock(&helper->lock);
    helper->job(helper->argument);
    pthread_mutex_lock(&helper->lock);
    helper->job = NULL;
    pthread_cond_signal(&helper->changed);
  }
  pthread_mutex_unlock(&helper->lock);
  return NULL;
}

bool helper_give(Helper *helper, void (*job)(void *argument), void *argument) {
  if (!helper->running) {
    *helper = (Helper){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    helper->running = thread_start(&helper->thread, do_jobs, helper);
  }
  if (!helper->running)
    return false;
  pthread_mutex_lock(&helper->lock);
  helper->job = job;
  helper->argument = argument;
  pthread_mutex_unlock(&helper->lock);
  pthread_cond_signal(&helper->changed);
  return true;
}

void helper_await(Helper *helper) {
  if (!helper->running)
    return;
  pthread_mutex_lock(&helper->lock);
  while (helper->job)
    pthread_cond_wait(&helper->changed, &helper->lock);
  pthread_mutex_unlock(&helper->lock);
}

void helper_stop(Helper *helper) {
  if (!helper->running)
    return;
  pthread_mutex_lock(&helper->lock);
  helper->stop = true;
  pthread_cond_signal(&helper->changed);
  pthread_mutex_unlock(&helper->lock);
  pthread_join(helper->thread, NULL);
  pthread_cond_destroy(&helper->changed);
  pthread_mutex_destroy(&helper->lock);
  helper->running = false;
}
