/* Turns the kernel's events into moves of the machine. Events are known by name and fields alone,
 * so every source feeds it alike. */
#pragma once

#include "stages/sched/machine.h"

/* The best evidence that the trace has of who runs. */
typedef enum Basis { BASIS_NONE, BASIS_SAMPLES, BASIS_RECORDS, BASIS_TRACEPOINTS } Basis;

/* What a value of prev_state means. */
typedef struct KnownState {
  const Field *field;
  int64_t bits;
  ThreadState state;
} KnownState;

typedef struct Feed {
  Machine machine;
  Basis basis;
  bool ids_compared; /* a switch has shown whether headers and payloads agree on ids */
  bool cpu_wide;     /* switch records follow a thread through its exit */
  bool has_waking;
  KnownState states[128];
  const EventType *sampler; /* the one kind of CPU sample that estimates rest on */
} Feed;

enum { FEED_FIELDS = 5 };

/* A schema's fields in the order of its rule; NULL for those that it lacks. */
typedef const Field *const *FeedFields;
typedef void FeedApply(Feed *feed, const Event *event, FeedFields fields);

typedef struct FeedRule {
  const char *pattern;
  FeedApply *apply;
  Basis basis;
  size_t required; /* how many of the first fields a schema must have */
  const char *fields[FEED_FIELDS];
} FeedRule;

/* The rule for a schema, or NULL. */
const FeedRule *feed_rule(Feed *feed, const Schema *schema);
