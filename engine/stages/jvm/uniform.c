#include "stages/jvm/uniform.h"

#define AS_NAME(field) #field,
#define KIND(type, name, FIELDS)                                                                   \
  {                                                                                                \
    name, (const char *const[]){FIELDS(AS_NAME) "runtime", "domain", NULL},                        \
        sizeof(type) / sizeof(Value)                                                               \
  }

static const struct {
  const char *type;
  const char *const *names;
  size_t count; /* without the two that all kinds have */
} KINDS[UNIFORM_KIND_COUNT] = {
    [GC_PAUSE] = KIND(GcPause, "gc.pause", PAUSE_FIELDS),
    [GC_COLLECTION] = KIND(GcCollection, "gc.collection", COLLECTION_FIELDS),
    [GC_PHASE] = KIND(GcPhase, "gc.phase", PHASE_FIELDS),
    [GC_STALL] = KIND(GcStall, "gc.stall", STALL_FIELDS),
    [RUNTIME_STOP] = KIND(RuntimeStop, "runtime.stop", STOP_FIELDS),
    [GC_CONFIG] = KIND(GcConfig, "gc.config", CONFIG_FIELDS),
    [GC_THREAD] = KIND(GcThread, "gc.thread", THREAD_FIELDS),
};

bool jvm_open_outputs(Outputs *outputs, Recording *recording) {
  for (UniformKind kind = 0; kind < UNIFORM_KIND_COUNT; kind++) {
    Schema *schema = recording_uniform(recording, KINDS[kind].type);
    if (!schema)
      return error_set(&recording->error, GCM_USAGE, "no event type `%s` is declared",
                       KINDS[kind].type);
    if (!output_open(&outputs->of[kind], recording, schema, KINDS[kind].names))
      return false;
    *outputs->of[kind].fields[KINDS[kind].count] = value_string("jvm");
  }
  return true;
}

/* Returns a bit for each field of the schema that has a value. */
static uint64_t fill(const Output *output, const Value *values, size_t count, Value domain) {
  uint64_t seen = UINT64_C(1) << ((output->fields[count] - output->payload) & 63);
  for (size_t i = 0; i < count; i++) {
    *output->fields[i] = values[i];
    seen |= (uint64_t)is_known(values[i]) << ((output->fields[i] - output->payload) & 63);
  }
  Value *last = output->fields[count + 1];
  *last = domain;
  return seen | (uint64_t)is_known(domain) << ((last - output->payload) & 63);
}

bool jvm_emit(const Outputs *outputs, UniformKind kind, const Origin *origin, const void *fields) {
  const Output *output = &outputs->of[kind];
  const Process *process = origin->process;
  Recording *recording = process->recording;
  Event event = output_event(output);
  event.time = process->event ? process->event->time : recording->now;
  event.pid = origin->pid;
  event.tid = origin->tid;
  event.comm = origin->comm;
  event.source = process->source;
  links_identify(&recording->links, &event);
  if (event_is_superseded(recording, &event))
    return true;
  output->schema->fields_seen |= fill(output, fields, KINDS[kind].count, id_value(origin->domain));
  output->schema->count++;
  output->schema->type->supplied = true;
  return dispatch_deliver(&recording->dispatch, &event);
}
