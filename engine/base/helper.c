#include "base/helper.h"

#include <stddef.h>

static void *do_jobs(void *argument) {
  Helper *helper = argument;
  pthread_mutex_lock(&helper->companion.lock);
  while (helper->job || !helper->companion.stop) {
    if (!helper->job) {
      pthread_cond_wait(&helper->companion.changed, &helper->companion.lock);
      continue;
    }
    pthread_mutex_unlock(&helper->companion.lock);
    helper->job(helper->argument);
    pthread_mutex_lock(&helper->companion.lock);
    helper->job = NULL;
    pthread_cond_signal(&helper->companion.changed);
  }
  pthread_mutex_unlock(&helper->companion.lock);
  return NULL;
}

bool helper_give(Helper *helper, void (*job)(void *argument), void *argument) {
  if (!helper->companion.running && !companion_start(&helper->companion, do_jobs, helper))
    return false;
  pthread_mutex_lock(&helper->companion.lock);
  helper->job = job;
  helper->argument = argument;
  pthread_mutex_unlock(&helper->companion.lock);
  pthread_cond_signal(&helper->companion.changed);
  return true;
}

void helper_await(Helper *helper) {
  if (!helper->companion.running)
    return;
  pthread_mutex_lock(&helper->companion.lock);
  while (helper->job)
    pthread_cond_wait(&helper->companion.changed, &helper->companion.lock);
  pthread_mutex_unlock(&helper->companion.lock);
}

void helper_stop(Helper *helper) {
  companion_stop(&helper->companion);
}
