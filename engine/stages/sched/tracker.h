/* Turns the kernel's events into moves of the machine. Events are known by name and fields alone,
 * so every source is treated alike. */
#pragma once

#include "stages/sched/machine.h"

/* The best evidence that the trace has of who runs. */
typedef enum Evidence {
  EVIDENCE_NONE,
  EVIDENCE_SAMPLES,
  EVIDENCE_READINGS,
  EVIDENCE_RECORDS,
  EVIDENCE_TRACEPOINTS
} Evidence;

/* What a value of prev_state means. */
typedef struct KnownState {
  const Field *field;
  int64_t bits;
  ThreadState state;
} KnownState;

typedef struct Tracker {
  Machine machine;
  Evidence evidence;
  bool ids_compared; /* a switch has shown whether headers and payloads agree on ids */
  bool cpu_wide;     /* switch records follow a thread through its exit */
  bool has_waking;
  KnownState states[128];
  Map calls; /* by the type of the event that enters one: its place in Machine.calls, plus one */
  const EventType *sampler; /* the one kind of CPU sample that estimates rest on */
} Tracker;

enum { RULE_FIELDS = 6 };

/* A schema's fields in the order of its rule; NULL for those that it lacks. */
typedef const Field *const *RuleFields;
typedef void RuleApply(Tracker *tracker, const Event *event, RuleFields fields);

typedef struct TrackerRule {
  const char *pattern;
  RuleApply *apply;
  Evidence evidence;
  size_t required; /* how many of the first fields a schema must have */
  const char *fields[RULE_FIELDS];
} TrackerRule;

/* The rule for a schema, or NULL. */
const TrackerRule *tracker_rule(Tracker *tracker, const Schema *schema);
