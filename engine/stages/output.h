/* The payload of a uniform event that a stage emits. The stage knows its fields by name, so
 * lua/gcm/script/uniform.lua may order them as it likes, and add others. */
#pragma once

#include "core/recording.h"

typedef struct Output {
  Schema *schema;
  Value *payload;
  Value **fields; /* places in the payload, in the order of the stage's names */
} Output;

/* `names` ends with NULL. Fields that it does not list stay nil. Sets the recording's error. */
bool output_open(Output *output, Recording *recording, Schema *schema, const char *const *names);

/* An event that carries the payload, and has nothing in its header yet. */
static inline Event output_event(const Output *output) {
  Event event = event_blank(output->schema);
  event.payload = output->payload;
  event.size = (uint32_t)(output->schema->field_count * sizeof *output->payload);
  return event;
}
