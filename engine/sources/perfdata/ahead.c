#include "sources/perfdata/ahead.h"

#include <time.h>

#include "base/thread.h"

/* Tiny rounds are gathered, so that the threads seldom wake each other. */
enum { QUEUE_SIZE = 8, LEAST_BATCH = 1 << 20, NAP_NS = 500000 };

struct PerfAhead {
  PerfScanner *scanner;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  PerfBatch queue[QUEUE_SIZE];
  size_t made;
  size_t taken;
  atomic_bool starved; /* the taker waits for a batch */
};

/* While the taker has work it frees memory, and waiting for that is cheaper than reading twice. */
static void await_room(void *context) {
  PerfAhead *ahead = context;
  const PerfScanner *scanner = ahead->scanner;
  while (!perfdata_store_has_room(scanner->sifter.store) && !ahead->starved && !scanner->stop)
    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

static void *scan_all(void *argument) {
  PerfAhead *ahead = argument;
  for (bool more = true; more;) {
    PerfBatch batch = perfdata_scan(ahead->scanner);
    pthread_mutex_lock(&ahead->lock);
    ahead->queue[ahead->made++ % QUEUE_SIZE] = batch;
    ahead->starved = false;
    pthread_cond_signal(&ahead->changed);
    while (ahead->made - ahead->taken == QUEUE_SIZE && !ahead->scanner->stop)
      pthread_cond_wait(&ahead->changed, &ahead->lock);
    more = batch.state == SCAN_MORE && !ahead->scanner->stop;
    pthread_mutex_unlock(&ahead->lock);
  }
  return NULL;
}

PerfAhead *perfdata_ahead_start(PerfScanner *scanner) {
  PerfAhead *ahead = malloc(sizeof *ahead);
  if (!ahead)
    return NULL;
  *ahead = (PerfAhead){
      .scanner = scanner, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
  scanner->least_batch = LEAST_BATCH;
  scanner->await_room = await_room;
  scanner->context = ahead;
  if (thread_start(&ahead->thread, scan_all, ahead))
    return ahead;
  scanner->await_room = NULL;
  free(ahead);
  return NULL;
}

PerfBatch perfdata_ahead_take(PerfAhead *ahead) {
  pthread_mutex_lock(&ahead->lock);
  ahead->starved = ahead->taken == ahead->made;
  while (ahead->taken == ahead->made)
    pthread_cond_wait(&ahead->changed, &ahead->lock);
  PerfBatch batch = ahead->queue[ahead->taken++ % QUEUE_SIZE];
  pthread_cond_signal(&ahead->changed);
  pthread_mutex_unlock(&ahead->lock);
  return batch;
}

void perfdata_ahead_stop(PerfAhead *ahead) {
  if (!ahead)
    return;
  pthread_mutex_lock(&ahead->lock);
  ahead->scanner->stop = true;
  pthread_cond_signal(&ahead->changed);
  pthread_mutex_unlock(&ahead->lock);
  pthread_join(ahead->thread, NULL);
  for (; ahead->taken < ahead->made; ahead->taken++)
    perfdata_segments_free(ahead->scanner->sifter.store,
                           ahead->queue[ahead->taken % QUEUE_SIZE].segments);
  pthread_cond_destroy(&ahead->changed);
  pthread_mutex_destroy(&ahead->lock);
  free(ahead);
}
