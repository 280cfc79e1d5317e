#include "sources/jfr/schemas.h"

#include "core/recording.h"
#include "sources/jfr/names.h"

static const Stack *read_stack(const Event *event) {
  const JfrType *type = event->record;
  if (!type->stack)
    return NULL;
  Cursor cursor = jfr_event_field(type, type->stack);
  return jfr_stack(type->chunk, jfr_item(type->chunk, &cursor, type->stack));
}

static const SchemaOps OPS = {.read = jfr_read_field, .stack = read_stack};

static Field describe(const JfrType *type, size_t index) {
  const JfrField *field = &type->fields[index];
  return (Field){.name = field->name,
                 .kind = jfr_value_kind(field),
                 .unit = field->unit,
                 .layout = FIELD_DECODED,
                 .offset = (uint32_t)index};
}

static const char *intern_layout(Interner *layouts, const Schema *description) {
  Bytes bytes = {0};
  bool made = bytes_append(&bytes, description->name, strlen(description->name) + 1);
  for (size_t i = 0; made && i < description->field_count; i++) {
    const Field *field = &description->fields[i];
    uint8_t traits[] = {(uint8_t)field->kind, (uint8_t)field->unit};
    made = bytes_append(&bytes, field->name, strlen(field->name) + 1) &&
           bytes_append(&bytes, traits, sizeof traits);
  }
  const char *layout = made ? intern(layouts, bytes.items, bytes.count) : NULL;
  array_free(&bytes);
  return layout;
}

static const JfrField *find_reference(const JfrType *type, const char *name) {
  const JfrField *field = jfr_find_field(type, name);
  return field && !field->array && field->type->encoding == JFR_STRUCT ? field : NULL;
}

static Schema description_of(const JfrType *type) {
  return (Schema){
      .name = type->name, .fields = type->described, .field_count = type->field_count, .ops = &OPS};
}

static bool examine(JfrChunk *chunk, JfrType *type) {
  type->chunk = chunk;
  type->has_duration = type->field_count > 1 && strcmp(type->fields[1].name, "duration") == 0;
  type->stack = find_reference(type, "stackTrace");
  type->thread = find_reference(type, "sampledThread");
  if (!type->thread)
    type->thread = find_reference(type, "eventThread");
  while (type->leading_varints < type->field_count &&
         type->leading_varints < JFR_REMEMBERED_FIELDS - 1 &&
         type->fields[type->leading_varints].is_varint)
    type->leading_varints++;
  Field *fields = arena_alloc(&chunk->metadata.arena, type->field_count, sizeof *fields);
  if (!fields)
    return false;
  for (size_t i = 0; i < type->field_count; i++)
    fields[i] = describe(type, i);
  type->described = fields;
  Schema description = description_of(type);
  type->layout = intern_layout(&chunk->file->layouts, &description);
  return type->layout;
}

bool jfr_recognise(JfrChunk *chunk, JfrType *type) {
  if (!type->layout && !examine(chunk, type))
    return source_no_memory(chunk->file->source);
  type->schema = *interned_attachment(type->layout);
  return true;
}

bool jfr_declare(JfrChunk *chunk, JfrType *type) {
  void **shared = interned_attachment(type->layout);
  if (!*shared) {
    Schema description = description_of(type);
    *shared = source_declare(chunk->file->source, &description);
  }
  type->schema = *shared;
  return type->schema;
}
