/* The rules of feed.c, one for each kind of event, and what they share. */
#pragma once

#include "stages/sched/feed.h"

PER_SWITCH Value feed_read_field(Feed *feed, const Event *event, const Field *field) {
  return field ? event_read(feed->machine.recording, event, field) : value_nil();
}

/* NO_ID if the field holds none. A kernel's binary formats take the short way. */
PER_SWITCH int32_t feed_read_id(Feed *feed, const Event *event, const Field *field,
                                int32_t otherwise) {
  int32_t number;
  if (field && field_is_int(event->schema, field) && event_read_int(event, field, &number))
    return number >= 0 ? number : NO_ID;
  Value value = field ? event_decode(feed->machine.recording, event, field) : value_nil();
  int64_t id = value.kind == VALUE_INTEGER ? value.integer : otherwise;
  return id >= 0 && id <= INT32_MAX ? (int32_t)id : NO_ID;
}

/* NULL for the idle task. */
static inline Thread *feed_thread_on(Feed *feed, const Cpu *cpu, int32_t tid, int64_t time) {
  if (cpu && cpu->current && cpu->current->tid == tid)
    return cpu->current;
  return tid > 0 ? machine_thread(&feed->machine, tid, time) : NULL;
}

/* The thread in the event's header; NULL if that is the idle task, or cannot be told. */
Thread *feed_header_thread(Feed *feed, const Event *event);
/* An event other than a switch was caused by this thread, which is therefore running. */
void feed_sight(Feed *feed, Thread *thread, const Event *event);
/* A new thread has this tid, so the last one that had it is gone, whether or not that was seen. */
void feed_forget(Feed *feed, int32_t tid, int64_t time);

/* tracepoints.c */
FeedApply feed_switch, feed_waking, feed_wakeup, feed_wakeup_new, feed_rename;
/* records.c */
FeedApply feed_switch_record, feed_comm, feed_fork, feed_exit_record, feed_lost;
/* samples.c */
FeedApply feed_counter_sample, feed_clock_sample, feed_cycles_sample;
