#include "stages/output.h"

bool output_open(Output *output, Recording *recording, Schema *schema, const char *const *names) {
  size_t count = 0;
  while (names[count])
    count++;
  output->schema = schema;
  output->payload = arena_alloc(&recording->arena, schema->field_count, sizeof(Value));
  output->fields = arena_alloc(&recording->arena, count, sizeof(Value *));
  if (!output->payload || !output->fields)
    return error_no_memory(&recording->error);
  for (size_t i = 0; i < count; i++) {
    const Field *field = schema_field(schema, names[i]);
    if (!field)
      return error_set(&recording->error, GCM_BAD_INPUT, "%s is declared without the field %s",
                       schema->name, names[i]);
    output->fields[i] = &output->payload[field->offset];
  }
  return true;
}
