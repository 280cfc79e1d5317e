#include "stages/jfr/pauses.h"

#include <string.h>

#include "core/recording.h"
#include "stages/jfr/jvm.h"

typedef enum Raw { RAW_SAFEPOINT, RAW_PAUSE, RAW_CPU_TIME, RAW_COLLECTION, RAW_COUNT } Raw;

static const char *const RAW_NAMES[RAW_COUNT] = {"jdk.SafepointBegin", "jdk.GCPhasePause",
                                                 "jdk.GCCPUTime", "jdk.GarbageCollection"};

typedef enum Input {
  IN_START,
  IN_DURATION,
  IN_ID,
  IN_NAME,
  IN_CAUSE,
  IN_SUM,
  IN_LONGEST,
  IN_USER,
  IN_SYSTEM,
  IN_COUNT
} Input;

static const char *const INPUT_NAMES[IN_COUNT] = {"startTime",    "duration", "gcId",
                                                  "name",         "cause",    "sumOfPauses",
                                                  "longestPause", "userTime", "systemTime"};

typedef enum Output {
  OUT_START,
  OUT_DURATION,
  OUT_SAFEPOINT,
  OUT_NAME,
  OUT_REASON,
  OUT_COLLECTION,
  OUT_USER,
  OUT_SYSTEM,
  OUT_RUNTIME,
  OUT_DOMAIN,
  OUT_COUNT
} Output;

static const char *const OUTPUT_NAMES[OUT_COUNT] = {
    "start",      "duration",  "safepoint",   "name",    "reason",
    "collection", "user_time", "system_time", "runtime", "domain"};

typedef struct Process {
  struct Process *next;
  Source *source;
  int32_t pid;
  Jvm jvm;
  int64_t in_pauses;
  int64_t in_collections;
} Process;

typedef struct Pauses Pauses;

typedef struct Listener {
  Subscriber subscriber;
  Pauses *stage;
  Raw raw;
  const EventType *type; /* once a file has declared it */
} Listener;

struct Pauses {
  Recording *recording;
  Listener listeners[RAW_COUNT];
  Process *processes;
  Schema *schema; /* of gc.pause */
  Value *payload;
  Value *outputs[OUT_COUNT];
};

typedef struct Reading {
  Binding binding;
  Listener *listener;
  const Field *inputs[IN_COUNT];
  const char *last_text; /* interned */
} Reading;

static Value amount(int64_t value) {
  return value == NO_TIME ? value_nil() : value_integer(value);
}

static Value interned_text(const char *text) {
  return text ? value_text(text, interned_size(text)) : value_nil();
}

static bool emit(Pauses *stage, const Process *process, const JvmPause *pause) {
  Recording *recording = stage->recording;
  Value **out = stage->outputs;
  *out[OUT_START] = amount(pause->start);
  *out[OUT_DURATION] = amount(pause->duration);
  *out[OUT_SAFEPOINT] = amount(pause->safepoint);
  *out[OUT_NAME] = interned_text(pause->name);
  *out[OUT_REASON] = interned_text(pause->reason);
  *out[OUT_COLLECTION] = amount(pause->collection);
  *out[OUT_USER] = amount(pause->cpu.user);
  *out[OUT_SYSTEM] = amount(pause->cpu.system);
  *out[OUT_RUNTIME] = value_string("jvm");
  *out[OUT_DOMAIN] = amount(process->pid == NO_ID ? NO_TIME : process->pid);
  Event event = event_blank(stage->schema);
  event.time = recording->now;
  event.pid = process->pid;
  event.tid = pause->tid;
  event.comm = pause->comm;
  event.payload = stage->payload;
  event.source = process->source;
  links_identify(&recording->links, &event);
  if (event_is_superseded(recording, &event))
    return true;
  uint64_t seen = 0;
  for (size_t i = 0; i < OUT_COUNT; i++)
    seen |= (uint64_t)(out[i]->kind != VALUE_NIL) << (out[i] - stage->payload);
  stage->schema->fields_seen |= seen;
  stage->schema->count++;
  stage->schema->type->supplied = true;
  return dispatch_deliver(&recording->dispatch, &event);
}

static bool release(Pauses *stage, Process *process, JvmPatience patience) {
  for (const JvmPause *pause; (pause = jvm_take(&process->jvm, patience)) != NULL;)
    if (!emit(stage, process, pause))
      return false;
  return true;
}

/* The source counts a chunk's events before it delivers any. */
static bool occurs(const Pauses *stage, const Process *process, Raw raw) {
  const EventType *type = stage->listeners[raw].type;
  for (size_t i = 0; type && i < type->schemas.count; i++)
    if (type->schemas.items[i]->source == process->source && type->schemas.items[i]->count)
      return true;
  return false;
}

static Process *process_of(Pauses *stage, const Event *event) {
  Process **link = &stage->processes;
  while (*link && ((*link)->source != event->source || (*link)->pid != event->pid))
    link = &(*link)->next;
  if (!*link && (*link = arena_alloc(&stage->recording->arena, 1, sizeof **link)) != NULL)
    **link = (Process){.source = event->source, .pid = event->pid, .jvm = jvm_new()};
  return *link;
}

static int64_t integer(const Reading *reading, const Event *event, Input input) {
  return event_integer(reading->listener->stage->recording, event, reading->inputs[input], NO_TIME);
}

static const char *text(Reading *reading, const Event *event, Input input) {
  Recording *recording = reading->listener->stage->recording;
  const Field *field = reading->inputs[input];
  Value value = field ? event_read(recording, event, field) : value_nil();
  if (value.kind != VALUE_TEXT)
    return NULL;
  const char *last = reading->last_text;
  if (last && interned_size(last) == value.size && memcmp(last, value.text, value.size) == 0)
    return last;
  reading->last_text = intern(&recording->strings, value.text, value.size);
  if (!reading->last_text)
    error_no_memory(&recording->error);
  return reading->last_text;
}

static bool has_kernel_trace(const Recording *recording) {
  for (size_t i = 0; i < recording->sources.count; i++)
    if (recording->sources.items[i]->rank < RANK_LOG)
      return true;
  return false;
}

static bool add_pause(Reading *reading, const Event *event, Process *process, int64_t start,
                      int64_t duration) {
  if (start == NO_TIME || duration < 0)
    return true;
  JvmPause pause = {.start = start,
                    .duration = duration,
                    .collection = integer(reading, event, IN_ID),
                    .tid = event->tid,
                    .comm = event->comm,
                    .name = text(reading, event, IN_NAME)};
  /* A kernel trace's history of threads may not last through a concurrent cycle. HotSpot calls a
   * pause that is a whole collection "GC Pause". */
  Recording *recording = reading->listener->stage->recording;
  pause.urgent = recording->wants_states && has_kernel_trace(recording) && pause.name &&
                 strcmp(pause.name, "GC Pause") != 0;
  process->in_pauses = time_add(process->in_pauses, duration);
  return jvm_paused(&process->jvm, pause) || error_no_memory(&recording->error);
}

/* Without jdk.GCPhasePause, a collection tells only the sum of its pauses and the longest. */
static bool add_summed_pauses(Reading *reading, const Event *event, Process *process, int64_t sum) {
  int64_t start = integer(reading, event, IN_START);
  int64_t longest = integer(reading, event, IN_LONGEST);
  if (longest <= 0 || longest >= sum)
    return add_pause(reading, event, process, start, sum);
  source_warn(process->source,
              "without jdk.GCPhasePause, a concurrent collection's pauses are shown as two, the "
              "longest at its start and the rest at its end; turn that event on to see each");
  return add_pause(reading, event, process, start, longest) &&
         add_pause(reading, event, process, time_between(sum - longest, event->time),
                   sum - longest);
}

static bool end_collection(Reading *reading, const Event *event, Process *process) {
  int64_t sum = integer(reading, event, IN_SUM);
  if (sum > 0) {
    process->in_collections = time_add(process->in_collections, sum);
    if (!occurs(reading->listener->stage, process, RAW_PAUSE) &&
        !add_summed_pauses(reading, event, process, sum))
      return false;
  }
  jvm_collection_ended(&process->jvm, integer(reading, event, IN_ID),
                       text(reading, event, IN_CAUSE));
  return true;
}

static bool absorb(Reading *reading, const Event *event, Process *process) {
  switch (reading->listener->raw) {
  case RAW_SAFEPOINT:
    jvm_safepoint_reached(&process->jvm, event->time, integer(reading, event, IN_DURATION));
    return true;
  case RAW_PAUSE:
    return add_pause(reading, event, process, integer(reading, event, IN_START),
                     integer(reading, event, IN_DURATION));
  case RAW_CPU_TIME:
    jvm_cpu_reported(
        &process->jvm, event->time, integer(reading, event, IN_ID),
        (JvmCpuTime){integer(reading, event, IN_USER), integer(reading, event, IN_SYSTEM)});
    return true;
  default:
    return end_collection(reading, event, process);
  }
}

static bool handle(Binding *binding, const Event *event) {
  Reading *reading = (Reading *)binding;
  Pauses *stage = reading->listener->stage;
  Recording *recording = stage->recording;
  Process *process = process_of(stage, event);
  if (!process)
    return error_no_memory(&recording->error);
  Raw raw = reading->listener->raw;
  JvmPatience patience = {
      .for_collection = occurs(stage, process, RAW_COLLECTION),
      .for_cpu_time = raw != RAW_SAFEPOINT && occurs(stage, process, RAW_CPU_TIME),
  };
  return absorb(reading, event, process) && release(stage, process, patience);
}

static bool bind(Subscriber *subscriber, Schema *schema, Binding **binding) {
  Listener *listener = (Listener *)subscriber;
  Recording *recording = listener->stage->recording;
  if (!schema->source)
    return true;
  Reading *reading = arena_alloc(&recording->arena, 1, sizeof *reading);
  if (!reading)
    return error_no_memory(&recording->error);
  *reading = (Reading){.binding = {handle}, .listener = listener};
  for (size_t i = 0; i < IN_COUNT; i++)
    reading->inputs[i] = schema_field(schema, INPUT_NAMES[i]);
  listener->type = schema->type;
  *binding = &reading->binding;
  return true;
}

static bool start(Recording *recording, void **state) {
  Schema *schema = recording_uniform(recording, "gc.pause");
  if (!schema || !schema->wanted)
    return true;
  Pauses *stage = arena_alloc(&recording->arena, 1, sizeof *stage);
  Value *payload = arena_alloc(&recording->arena, schema->field_count, sizeof *payload);
  if (!stage || !payload)
    return error_no_memory(&recording->error);
  *stage = (Pauses){.recording = recording, .schema = schema, .payload = payload};
  *state = stage;
  for (size_t i = 0; i < OUT_COUNT; i++)
    stage->outputs[i] = &payload[schema_field(schema, OUTPUT_NAMES[i])->offset];
  for (Raw raw = 0; raw < RAW_COUNT; raw++) {
    stage->listeners[raw] = (Listener){{RAW_NAMES[raw], bind, false}, stage, raw, NULL};
    if (!dispatch_subscribe(recording, &stage->listeners[raw].subscriber))
      return false;
  }
  return true;
}

static bool finish(Recording *recording, void *state) {
  (void)recording;
  Pauses *stage = state;
  for (Process *process = stage->processes; process; process = process->next) {
    if (!release(stage, process, (JvmPatience){0}))
      return false;
    if (process->in_pauses / 99 < process->in_collections / 100)
      source_warn(process->source,
                  "its pauses add up to only %.0f%% of what its collections report; record "
                  "jdk.GCPhasePause with a threshold of 0 ms",
                  100.0 * (double)process->in_pauses / (double)process->in_collections);
  }
  return true;
}

static void free_stage(void *state) {
  Pauses *stage = state;
  for (Process *process = stage->processes; process; process = process->next)
    array_free(&process->jvm.queue);
}

const StageKind jfr_pauses_stage = {start, finish, free_stage};
