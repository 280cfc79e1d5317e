#include "stages/counters/samples.h"

#include "stages/output.h"

#define SAMPLE "counter.sample"

enum { OUT_COUNTER, OUT_PERIOD, OUT_IP };
static const char *const SAMPLE_FIELDS[] = {"counter", "period", "ip", NULL};

typedef struct SampleStage {
  Subscriber subscriber;
  Recording *recording;
  Output samples;
} SampleStage;

typedef struct SampleBinding {
  Binding binding;
  const SampleStage *stage;
  Value counter;
  const Field *period;
  const Field *ip;
} SampleBinding;

static bool handle(Binding *binding, const Event *event) {
  const SampleBinding *own = (const SampleBinding *)binding;
  Recording *recording = own->stage->recording;
  const Output *output = &own->stage->samples;
  Value **out = output->fields;
  *out[OUT_COUNTER] = own->counter;
  *out[OUT_PERIOD] = own->period ? event_read(recording, event, own->period) : value_nil();
  *out[OUT_IP] = own->ip ? event_read(recording, event, own->ip) : value_nil();
  Event sample = *event;
  sample.schema = output->schema;
  sample.payload = output->payload;
  sample.size = output_event(output).size;
  sample.cause = event;
  output->schema->count++;
  return dispatch_deliver(&recording->dispatch, &sample);
}

static bool bind(Subscriber *subscriber, Schema *schema, Binding **binding) {
  const SampleStage *stage = (const SampleStage *)subscriber;
  if (!schema->counter)
    return true;
  SampleBinding *own = arena_alloc(&stage->recording->arena, 1, sizeof *own);
  if (!own)
    return error_no_memory(&stage->recording->error);
  *own = (SampleBinding){{.handle = handle},
                         stage,
                         value_string(schema->name),
                         schema_field(schema, "period"),
                         schema_field(schema, "ip")};
  *binding = &own->binding;
  return recording_supplies(stage->recording, SAMPLE);
}

static bool start(Recording *recording, void **state) {
  Schema *samples = recording_uniform(recording, SAMPLE);
  if (!samples || !samples->wanted)
    return true;
  SampleStage *stage = *state = malloc(sizeof *stage);
  if (!stage)
    return error_no_memory(&recording->error);
  *stage = (SampleStage){.subscriber = {.pattern = "*", .bind = bind}, .recording = recording};
  return output_open(&stage->samples, recording, samples, SAMPLE_FIELDS) &&
         dispatch_subscribe(recording, &stage->subscriber);
}

const StageKind counter_sample_stage = {.start = start, .free = free};
