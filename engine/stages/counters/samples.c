#include "stages/counters/samples.h"

#include "core/recording.h"

#define SAMPLE "counter.sample"

/* In the order of lua/gcm/script/uniform.lua. */
enum { SAMPLE_COUNTER, SAMPLE_PERIOD, SAMPLE_IP, SAMPLE_FIELDS };

typedef struct SampleStage {
  Subscriber subscriber;
  Recording *recording;
  Schema *samples;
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
  Value values[SAMPLE_FIELDS] = {
      [SAMPLE_COUNTER] = own->counter,
      [SAMPLE_PERIOD] = own->period ? event_read(recording, event, own->period) : value_nil(),
      [SAMPLE_IP] = own->ip ? event_read(recording, event, own->ip) : value_nil(),
  };
  Event sample = *event;
  sample.schema = own->stage->samples;
  sample.payload = values;
  sample.size = sizeof values;
  sample.cause = event;
  return dispatch_deliver(&recording->dispatch, &sample);
}

static bool bind(Subscriber *subscriber, Schema *schema, Binding **binding) {
  const SampleStage *stage = (const SampleStage *)subscriber;
  if (!schema->counter)
    return true;
  SampleBinding *own = arena_alloc(&stage->recording->arena, 1, sizeof *own);
  if (!own)
    return error_no_memory(&stage->recording->error);
  *own = (SampleBinding){{handle},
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
  *stage = (SampleStage){{.pattern = "*", .bind = bind}, recording, samples};
  return dispatch_subscribe(recording, &stage->subscriber);
}

const StageKind counter_sample_stage = {.start = start, .free = free};
