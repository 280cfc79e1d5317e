#include "sched/sched.h"

#include "sched/feed.h"

typedef struct SchedStage {
  Subscriber subscriber;
  Feed feed;
  Schema *interval_schema;
  Schema *name_schema;
  /* Interned, since instruments find such keys fastest. */
  Value states[STATE_IDLE + 1];
  Value switches[SWITCH_PREEMPTED + 1];
} SchedStage;

typedef struct FeedBinding {
  Binding binding;
  SchedStage *stage;
  const FeedRule *rule;
  const Field *fields[FEED_FIELDS];
} FeedBinding;

static bool deliver(SchedStage *stage, Schema *schema, const Thread *thread, Event event) {
  Machine *machine = &stage->feed.machine;
  event.schema = schema;
  event.time = machine->recording->now;
  event.pid = thread->pid;
  event.tid = thread->tid;
  event.comm = thread->comm;
  event.source = machine->source;
  schema->count++;
  return dispatch_deliver(machine->recording, &event);
}

/* Here and below, the values are in the order of lua/gcm/uniform.lua. */
static bool deliver_name(SchedStage *stage, const Thread *thread) {
  const Machine *machine = &stage->feed.machine;
  const Value values[] = {value_integer(thread->number),
                          machine_local_id(machine, thread->local_pid),
                          machine_local_id(machine, thread->local_tid)};
  Event event = {.cpu = NO_ID, .payload = values, .size = sizeof values};
  return deliver(stage, stage->name_schema, thread, event);
}

static bool deliver_interval(SchedStage *stage, const Finished *finished) {
  const Machine *machine = &stage->feed.machine;
  const Interval *interval = &finished->interval;
  const Value values[] = {
      value_integer(interval->start),
      value_integer(time_between(interval->start, interval->end)),
      stage->states[interval->state],
      machine_tid_value(machine, interval->preempted_by),
      machine_tid_value(machine, interval->waker),
      stage->switches[interval->switch_kind],
      value_boolean(interval->open),
      value_boolean(interval->estimated),
      value_integer(interval->thread),
  };
  Event event = {
      .cpu = interval->cpu, .payload = values, .size = sizeof values, .stack = finished->stack};
  return deliver(stage, stage->interval_schema, machine->threads.items[interval->thread], event);
}

/* Handlers may call m:states, so nothing is delivered in the middle of a move. */
static bool deliver_news(SchedStage *stage) {
  Machine *machine = &stage->feed.machine;
  bool ok = !error_failed(&machine->recording->error);
  for (size_t i = 0; ok && stage->name_schema->wanted && i < machine->renamed.count; i++)
    ok = deliver_name(stage, machine->renamed.items[i]);
  for (size_t i = 0; ok && stage->interval_schema->wanted && i < machine->finished.count; i++)
    ok = deliver_interval(stage, &machine->finished.items[i]);
  machine->renamed.count = machine->finished.count = 0;
  return ok;
}

static bool handle(Binding *binding, const Event *event) {
  const FeedBinding *self = (const FeedBinding *)binding;
  Feed *feed = &self->stage->feed;
  if (event->time == NO_TIME)
    return true;
  if (self->rule->basis == feed->basis)
    feed->machine.source = event->source;
  self->rule->apply(feed, event, self->fields);
  return deliver_news(self->stage);
}

static bool bind(Subscriber *subscriber, Schema *schema, Binding **binding) {
  SchedStage *stage = (SchedStage *)subscriber;
  Recording *recording = stage->feed.machine.recording;
  const FeedRule *rule = feed_rule(&stage->feed, schema);
  if (!rule)
    return true;
  FeedBinding *self = arena_alloc(&recording->arena, 1, sizeof *self);
  if (!self)
    return error_no_memory(&recording->error);
  *self = (FeedBinding){.binding.handle = handle, .stage = stage, .rule = rule};
  for (size_t i = 0; i < FEED_FIELDS && rule->fields[i]; i++) {
    self->fields[i] = schema_field(schema, rule->fields[i]);
    if (!self->fields[i] && i < rule->required)
      return true;
  }
  *binding = &self->binding;
  if (rule->basis <= stage->feed.basis)
    return true;
  stage->feed.basis = rule->basis;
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
  stage->interval_schema = intervals;
  stage->name_schema = names;
  stage->feed.keeps_stacks = intervals->wanted;
  stage->feed.machine = (Machine){.recording = recording,
                                  .keeps_history = recording->wants_states,
                                  .lost_at = NO_TIME,
                                  .all_lost_at = NO_TIME};
  *state = stage;
  return dispatch_subscribe(recording, &stage->subscriber);
}

static bool finish(Recording *recording, void *state) {
  SchedStage *stage = state;
  Machine *machine = &stage->feed.machine;
  const Source *source = machine->source;
  bool whole = source && source->end != NO_TIME && !recording->stopped;
  int64_t end = whole ? time_add(source->end, source->shift) : recording->now;
  for (size_t number = THREAD_FIRST; number < machine->threads.count; number++) {
    machine_retire(machine, machine->threads.items[number], end);
    if (!deliver_news(stage))
      return false;
  }
  return true;
}

static void free_stage(void *state) {
  machine_free(&((SchedStage *)state)->feed.machine);
}

const StageKind sched_stage = {.start = start, .finish = finish, .free = free_stage};

const Machine *sched_machine(const Recording *recording) {
  const SchedStage *stage = recording_stage(recording, &sched_stage);
  return stage ? &stage->feed.machine : NULL;
}
