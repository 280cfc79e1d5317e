#include "stages/sched/sched.h"

#include "stages/output.h"
#include "stages/sched/tracker.h"

enum { BUSY_THREAD = 16 /* intervals */ };

enum { NAME_THREAD, NAME_LOCAL_PID, NAME_LOCAL_TID };
static const char *const NAME_FIELDS[] = {"thread", "local_pid", "local_tid", NULL};

enum {
  OUT_START,
  OUT_DURATION,
  OUT_STATE,
  OUT_PREEMPTED_BY,
  OUT_WAKER,
  OUT_SWITCH,
  OUT_OPEN,
  OUT_ESTIMATED,
  OUT_THREAD
};
static const char *const INTERVAL_FIELDS[] = {"start",  "duration", "state", "preempted_by",
                                              "waker",  "switch",   "open",  "estimated",
                                              "thread", NULL};

typedef struct SchedStage {
  Subscriber subscriber;
  Tracker tracker;
  Output intervals;
  Output names;
  /* Interned, since instruments find such keys fastest. */
  Value states[STATE_IDLE + 1];
  Value switches[SWITCH_PREEMPTED + 1];
  /* The subscribers to intervals, divided once a thread is busy. Both are empty until then. */
  Bindings tallied;
  Bindings untallied;
  int64_t shortest; /* that any of the untallied wants */
} SchedStage;

typedef struct RuleBinding {
  Binding binding;
  SchedStage *stage;
  TrackerRule rule;
  const Field *fields[RULE_FIELDS];
} RuleBinding;

static Event event_of(const SchedStage *stage, const Output *output, const Thread *thread) {
  const Machine *machine = &stage->tracker.machine;
  Event event = output_event(output);
  event.time = machine->recording->now;
  event.pid = thread->pid;
  event.tid = thread->tid;
  event.comm = thread->comm;
  event.source = machine->source;
  return event;
}

static bool deliver_name(SchedStage *stage, const Thread *thread) {
  const Machine *machine = &stage->tracker.machine;
  Value **out = stage->names.fields;
  *out[NAME_THREAD] = value_integer(thread->number);
  *out[NAME_LOCAL_PID] = machine_local_id(machine, thread->local_pid);
  *out[NAME_LOCAL_TID] = machine_local_id(machine, thread->local_tid);
  Event event = event_of(stage, &stage->names, thread);
  stage->names.schema->count++;
  return dispatch_deliver(&machine->recording->dispatch, &event);
}

static Event interval_event(const SchedStage *stage, const Interval *interval) {
  const Machine *machine = &stage->tracker.machine;
  Value **out = stage->intervals.fields;
  *out[OUT_START] = value_integer(interval->start);
  *out[OUT_DURATION] = value_integer(time_between(interval->start, interval->end));
  *out[OUT_STATE] = stage->states[interval->state];
  *out[OUT_PREEMPTED_BY] = machine_tid_value(machine, interval_preemptor(interval));
  *out[OUT_WAKER] = machine_tid_value(machine, interval_waker(interval));
  *out[OUT_SWITCH] = stage->switches[interval->switch_kind];
  *out[OUT_OPEN] = value_boolean(interval->open);
  *out[OUT_ESTIMATED] = value_boolean(interval->estimated);
  *out[OUT_THREAD] = value_integer(interval->thread);
  Event event = event_of(stage, &stage->intervals, machine->threads.items[interval->thread]);
  event.cpu = interval->cpu;
  return event;
}

static size_t count_divided(const SchedStage *stage) {
  return stage->tallied.count + stage->untallied.count;
}

static bool divide_subscribers(SchedStage *stage) {
  static const char *const steady[] = {"thread", "tid", "state", "switch", "open", NULL};
  Machine *machine = &stage->tracker.machine;
  const Schema *schema = stage->intervals.schema;
  stage->shortest = INT64_MAX;
  for (size_t i = 0; i < schema->bindings.count; i++) {
    Binding *binding = schema->bindings.items[i];
    bool takes = !machine->recording->follow && observer_takes_tallies(binding, schema, steady);
    if (!takes && binding->shortest < stage->shortest)
      stage->shortest = binding->shortest;
    if (!array_push(takes ? &stage->tallied : &stage->untallied, binding))
      return error_no_memory(&machine->recording->error);
  }
  machine->only_tallies = !stage->untallied.count && !machine->keeps_history;
  return true;
}

/* A subscriber that only sums intervals by thread and state gets a busy thread's as tallies, once,
 * which spares it an event for each. */
static bool consider_tallying(SchedStage *stage, Thread *thread) {
  Recording *recording = stage->tracker.machine.recording;
  if (!count_divided(stage) && !divide_subscribers(stage))
    return false;
  /* Without memory, its intervals go on being delivered. */
  if (stage->tallied.count)
    thread->tallies = arena_alloc(&recording->arena, INTERVAL_KINDS, sizeof *thread->tallies);
  return true;
}

static bool hand_over_tally(SchedStage *stage, const Thread *thread, int kind) {
  Tally tally = thread->tallies[kind];
  Interval like = interval_of_kind(kind);
  like.thread = thread->number;
  Event event = interval_event(stage, &like);
  stage->intervals.schema->count += tally.count;
  for (size_t i = 0; i < stage->tallied.count; i++)
    if (!observer_add_tally(stage->tallied.items[i], &event, tally))
      return false;
  return true;
}

static bool stop_tallying(SchedStage *stage) {
  const Machine *machine = &stage->tracker.machine;
  for (size_t number = THREAD_FIRST; number < machine->threads.count; number++) {
    Thread *thread = machine->threads.items[number];
    for (int kind = 0; thread->tallies && kind < INTERVAL_KINDS; kind++)
      if (thread->tallies[kind].count && !hand_over_tally(stage, thread, kind))
        return false;
    thread->tallies = NULL;
  }
  stage->tallied.count = stage->untallied.count = 0;
  stage->shortest = 0;
  return true;
}

/* A subscriber that comes late must not get what was tallied before. */
static bool notice_new_subscribers(SchedStage *stage) {
  size_t known = count_divided(stage);
  if (!known || known == stage->intervals.schema->bindings.count)
    return true;
  return stop_tallying(stage);
}

static bool deliver_interval(SchedStage *stage, const Interval *interval) {
  Machine *machine = &stage->tracker.machine;
  Thread *thread = machine->threads.items[interval->thread];
  Dispatch *dispatch = &machine->recording->dispatch;
  if (!notice_new_subscribers(stage))
    return false;
  if (!thread->tallies && ++thread->delivered == BUSY_THREAD && !consider_tallying(stage, thread))
    return false;
  int64_t duration = time_between(interval->start, interval->end);
  if (thread->tallies)
    tally_add(&thread->tallies[interval_kind(*interval)], duration);
  else
    stage->intervals.schema->count++;
  bool is_for_all = stage->tallied.count && !thread->tallies;
  if (duration < stage->shortest && !is_for_all)
    return true;
  Event event = interval_event(stage, interval);
  event.stack = interval->state == STATE_RUNNING ? NULL : interval->stack;
  if (thread->tallies)
    return dispatch_deliver_to(dispatch, &event, &stage->untallied);
  return dispatch_deliver(dispatch, &event);
}

/* Handlers may call m:states, so nothing is delivered in the middle of a move. */
static bool deliver_pending(SchedStage *stage) {
  Machine *machine = &stage->tracker.machine;
  Recording *recording = machine->recording;
  bool ok = !error_failed(&recording->error);
  for (size_t i = 0; ok && stage->names.schema->wanted && i < machine->renamed.count; i++)
    ok = deliver_name(stage, machine->renamed.items[i]);
  /* What adapters make of a name, such as gc.thread, comes before the thread's interval. */
  if (ok && machine->renamed.count && recording->dispatch.current == recording->dispatch.root)
    ok = dispatch_drain(recording);
  for (size_t i = 0; ok && i < machine->finished.count; i++)
    ok = deliver_interval(stage, &machine->finished.items[i]);
  machine->renamed.count = machine->finished.count = 0;
  return ok;
}

static bool handle(Binding *binding, const Event *event) {
  const RuleBinding *self = (const RuleBinding *)binding;
  SchedStage *stage = self->stage;
  Machine *machine = &stage->tracker.machine;
  if (event->time == NO_TIME)
    return true;
  if (!notice_new_subscribers(stage))
    return false;
  if (self->rule.evidence == stage->tracker.evidence)
    machine->source = event->source;
  self->rule.apply(&stage->tracker, event, self->fields);
  if (machine->renamed.count || machine->finished.count)
    return deliver_pending(stage);
  return !error_failed(&machine->recording->error);
}

static bool bind(Subscriber *subscriber, Schema *schema, Binding **binding) {
  SchedStage *stage = (SchedStage *)subscriber;
  Recording *recording = stage->tracker.machine.recording;
  const TrackerRule *rule = tracker_rule(&stage->tracker, schema);
  if (!rule)
    return true;
  RuleBinding *self = arena_alloc(&recording->arena, 1, sizeof *self);
  if (!self)
    return error_no_memory(&recording->error);
  *self = (RuleBinding){.binding.handle = handle, .stage = stage, .rule = *rule};
  for (size_t i = 0; i < RULE_FIELDS && rule->fields[i]; i++) {
    self->fields[i] = schema_field(schema, rule->fields[i]);
    if (!self->fields[i] && i < rule->required)
      return true;
  }
  *binding = &self->binding;
  if (rule->evidence <= stage->tracker.evidence)
    return true;
  stage->tracker.evidence = rule->evidence;
  return recording_supplies(recording, "thread.interval") &&
         recording_supplies(recording, "thread.name");
}

static bool intern_names(Recording *recording, Value *interned, const Value *names, size_t count) {
  for (size_t i = 0; i < count; i++) {
    interned[i] = names[i];
    if (names[i].text && !(interned[i].text = intern_string(&recording->strings, names[i].text)))
      return false;
  }
  return true;
}

static bool start(Recording *recording, void **state) {
  Schema *intervals = recording_uniform(recording, "thread.interval");
  Schema *names = recording_uniform(recording, "thread.name");
  if (!intervals || !names || !(intervals->wanted || names->wanted || recording->wants_states))
    return true;
  SchedStage *stage = arena_alloc(&recording->arena, 1, sizeof *stage);
  if (!stage || !intern_names(recording, stage->states, state_names, COUNT_OF(stage->states)) ||
      !intern_names(recording, stage->switches, switch_names, COUNT_OF(stage->switches)))
    return error_no_memory(&recording->error);
  stage->subscriber = (Subscriber){.pattern = "*", .bind = bind, .first = true};
  if (!output_open(&stage->intervals, recording, intervals, INTERVAL_FIELDS) ||
      !output_open(&stage->names, recording, names, NAME_FIELDS))
    return false;
  stage->tracker.machine = (Machine){.recording = recording,
                                     .keeps_history = recording->wants_states,
                                     .keeps_finished = intervals->wanted,
                                     .lost_at = NO_TIME,
                                     .all_lost_at = NO_TIME};
  *state = stage;
  return dispatch_subscribe(recording, &stage->subscriber);
}

static bool finish(Recording *recording, void *state) {
  SchedStage *stage = state;
  Machine *machine = &stage->tracker.machine;
  const Source *source = machine->source;
  bool whole = source && source->end != NO_TIME && !recording->stopped;
  int64_t end = whole ? time_add(source->end, source->shift) : recording->now;
  for (size_t number = THREAD_FIRST; number < machine->threads.count; number++) {
    machine_retire(machine, machine->threads.items[number], end);
    if (!deliver_pending(stage))
      return false;
  }
  return stop_tallying(stage);
}

static void free_stage(void *state) {
  SchedStage *stage = state;
  array_free(&stage->tallied);
  array_free(&stage->untallied);
  map_free(&stage->tracker.calls);
  machine_free(&stage->tracker.machine);
}

const StageKind sched_stage = {.start = start, .finish = finish, .free = free_stage};

const Machine *sched_machine(const Recording *recording) {
  const SchedStage *stage = recording_stage(recording, &sched_stage);
  return stage ? &stage->tracker.machine : NULL;
}
