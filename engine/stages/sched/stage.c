#include "stages/sched/sched.h"

#include "stages/sched/feed.h"

enum { INTERVAL_FIELDS = 9, BUSY_THREAD = 16 /* intervals */ };

typedef struct SchedStage {
  Subscriber subscriber;
  Feed feed;
  Schema *interval_schema;
  Schema *name_schema;
  /* Interned, since instruments find such keys fastest. */
  Value states[STATE_IDLE + 1];
  Value switches[SWITCH_PREEMPTED + 1];
  size_t tallied; /* how many subscribers to intervals are owed tallies */
} SchedStage;

typedef struct FeedBinding {
  Binding binding;
  SchedStage *stage;
  const FeedRule *rule;
  const Field *fields[FEED_FIELDS];
} FeedBinding;

static Event event_of(const SchedStage *stage, Schema *schema, const Thread *thread,
                      const Value *values) {
  const Machine *machine = &stage->feed.machine;
  return (Event){.schema = schema,
                 .time = machine->recording->now,
                 .pid = thread->pid,
                 .tid = thread->tid,
                 .cpu = NO_ID,
                 .size = (uint32_t)(schema->field_count * sizeof *values),
                 .payload = values,
                 .comm = thread->comm,
                 .source = machine->source};
}

/* Here and below, the values are in the order of lua/gcm/script/uniform.lua. */
static bool deliver_name(SchedStage *stage, const Thread *thread) {
  const Machine *machine = &stage->feed.machine;
  const Value values[] = {value_integer(thread->number),
                          machine_local_id(machine, thread->local_pid),
                          machine_local_id(machine, thread->local_tid)};
  Event event = event_of(stage, stage->name_schema, thread, values);
  stage->name_schema->count++;
  return dispatch_deliver(&machine->recording->dispatch, &event);
}

static Event interval_event(const SchedStage *stage, const Interval *interval,
                            Value values[INTERVAL_FIELDS]) {
  const Machine *machine = &stage->feed.machine;
  values[0] = value_integer(interval->start);
  values[1] = value_integer(time_between(interval->start, interval->end));
  values[2] = stage->states[interval->state];
  values[3] = machine_tid_value(machine, interval_preemptor(interval));
  values[4] = machine_tid_value(machine, interval_waker(interval));
  values[5] = stage->switches[interval->switch_kind];
  values[6] = value_boolean(interval->open);
  values[7] = value_boolean(interval->estimated);
  values[8] = value_integer(interval->thread);
  Event event =
      event_of(stage, stage->interval_schema, machine->threads.items[interval->thread], values);
  event.cpu = interval->cpu;
  return event;
}

/* If all subscribers only sum intervals by thread and state, a busy thread's are tallied in the
 * machine and handed over once, which spares an event for each. */
static void consider_tallying(SchedStage *stage, Thread *thread) {
  static const char *const steady[] = {"thread", "tid", "state", "switch", "open", NULL};
  Recording *recording = stage->feed.machine.recording;
  const Schema *schema = stage->interval_schema;
  bool takes = !recording->follow && (!stage->tallied || stage->tallied == schema->bindings.count);
  for (size_t i = 0; takes && i < schema->bindings.count; i++)
    takes = observer_takes_tallies(schema->bindings.items[i], schema, steady);
  if (!takes)
    return;
  stage->tallied = schema->bindings.count;
  /* Without memory, its intervals go on being delivered. */
  thread->tallies = arena_alloc(&recording->arena, INTERVAL_KINDS, sizeof *thread->tallies);
}

static bool hand_over_tally(SchedStage *stage, const Thread *thread, int kind) {
  Tally tally = thread->tallies[kind];
  Interval like = interval_of_kind(kind);
  like.thread = thread->number;
  Schema *schema = stage->interval_schema;
  Value values[INTERVAL_FIELDS];
  Event event = interval_event(stage, &like, values);
  schema->count += tally.count;
  for (size_t i = 0; i < stage->tallied; i++)
    if (!observer_add_tally(schema->bindings.items[i], &event, tally))
      return false;
  return true;
}

static bool stop_tallying(SchedStage *stage) {
  const Machine *machine = &stage->feed.machine;
  for (size_t number = THREAD_FIRST; number < machine->threads.count; number++) {
    Thread *thread = machine->threads.items[number];
    for (int kind = 0; thread->tallies && kind < INTERVAL_KINDS; kind++)
      if (thread->tallies[kind].count && !hand_over_tally(stage, thread, kind))
        return false;
    thread->tallies = NULL;
  }
  stage->tallied = 0;
  return true;
}

static bool deliver_interval(SchedStage *stage, const Finished *finished) {
  Machine *machine = &stage->feed.machine;
  Thread *thread = machine->threads.items[finished->interval.thread];
  if (++thread->delivered == BUSY_THREAD)
    consider_tallying(stage, thread);
  Value values[INTERVAL_FIELDS];
  Event event = interval_event(stage, &finished->interval, values);
  event.stack = finished->stack;
  stage->interval_schema->count++;
  return dispatch_deliver(&machine->recording->dispatch, &event);
}

/* Handlers may call m:states, so nothing is delivered in the middle of a move. */
static bool deliver_news(SchedStage *stage) {
  Machine *machine = &stage->feed.machine;
  Recording *recording = machine->recording;
  bool ok = !error_failed(&recording->error);
  for (size_t i = 0; ok && stage->name_schema->wanted && i < machine->renamed.count; i++)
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
  const FeedBinding *self = (const FeedBinding *)binding;
  SchedStage *stage = self->stage;
  Machine *machine = &stage->feed.machine;
  if (event->time == NO_TIME)
    return true;
  if (stage->tallied && stage->tallied != stage->interval_schema->bindings.count &&
      !stop_tallying(stage))
    return false;
  if (self->rule->basis == stage->feed.basis)
    machine->source = event->source;
  self->rule->apply(&stage->feed, event, self->fields);
  if (machine->renamed.count || machine->finished.count)
    return deliver_news(stage);
  return !error_failed(&machine->recording->error);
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
  stage->feed.machine = (Machine){.recording = recording,
                                  .keeps_history = recording->wants_states,
                                  .keeps_finished = intervals->wanted,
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
  return stop_tallying(stage);
}

static void free_stage(void *state) {
  machine_free(&((SchedStage *)state)->feed.machine);
}

const StageKind sched_stage = {.start = start, .finish = finish, .free = free_stage};

const Machine *sched_machine(const Recording *recording) {
  const SchedStage *stage = recording_stage(recording, &sched_stage);
  return stage ? &stage->feed.machine : NULL;
}
