/* Samples of counters: beside switches they show who runs, and alone they give an estimate. */
#include "stages/sched/rules.h"

enum { SHORTEST_PERIOD = 10 * 1000 /* the kernel's limit for clock samples, in ns */ };

void feed_counter_sample(Feed *feed, const Event *event, FeedFields fields) {
  (void)fields;
  Thread *thread = feed->basis >= BASIS_RECORDS ? feed_header_thread(feed, event) : NULL;
  if (thread)
    feed_sight(feed, thread, event);
}

static void take_cpu_sample(Feed *feed, const Event *event, int64_t weight) {
  Machine *machine = &feed->machine;
  machine->sampled = true;
  if (!feed->sampler)
    feed->sampler = event->schema->type;
  if (feed->basis >= BASIS_RECORDS)
    feed_counter_sample(feed, event, NULL);
  else if (feed->sampler == event->schema->type)
    machine_sample(machine, feed_header_thread(feed, event), machine_cpu(machine, event->cpu),
                   event->time, weight);
}

void feed_clock_sample(Feed *feed, const Event *event, FeedFields fields) {
  int64_t period = event_integer(feed->machine.recording, event, fields[0], 0);
  take_cpu_sample(feed, event, period >= SHORTEST_PERIOD ? period : 0);
}

/* A cycle lasts a nanosecond at most; samples that follow each other closely tell better. */
void feed_cycles_sample(Feed *feed, const Event *event, FeedFields fields) {
  int64_t weight = event_integer(feed->machine.recording, event, fields[0], 0);
  const Thread *thread = machine_find_local(&feed->machine, event->tid);
  if (weight > 0 && thread && thread->state == STATE_RUNNING) {
    int64_t gap = time_between(thread->seen, event->time);
    if (gap > 0 && gap < weight)
      weight = gap;
  }
  take_cpu_sample(feed, event, weight > 0 ? weight : 0);
}
