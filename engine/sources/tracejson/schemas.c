#include "sources/tracejson/schemas.h"

#include "core/recording.h"
#include "sources/tracejson/values.h"
#include "sources/tracejson/window.h"

/* Further arguments of an event are left out. */
enum { ARGUMENT_LIMIT = 64 };

/* A field's `offset` is its member. Only complete events ("X") have the last SPAN_FIELDS. */
static const Field common_fields[] = {
    {.name = "ph", .kind = VALUE_TEXT, .offset = MEMBER_PH},
    {.name = "cat", .kind = VALUE_TEXT, .offset = MEMBER_CAT},
    {.name = "id", .kind = VALUE_TEXT, .offset = MEMBER_ID},
    {.name = "ts", .kind = VALUE_INTEGER, .unit = UNIT_TIME, .offset = MEMBER_TS},
    {.name = "tts", .kind = VALUE_INTEGER, .unit = UNIT_NS, .offset = MEMBER_TTS},
    {.name = "start", .kind = VALUE_INTEGER, .unit = UNIT_TIME, .offset = MEMBER_TS},
    {.name = "duration", .kind = VALUE_INTEGER, .unit = UNIT_NS, .offset = MEMBER_DUR},
    {.name = "tdur", .kind = VALUE_INTEGER, .unit = UNIT_NS, .offset = MEMBER_TDUR},
};
enum { SPAN_FIELDS = 3 };

JsonText tracejson_argument(JsonText args, const char *name) {
  JsonScan scan = scan_over(args.text, args.size);
  scan_expect(&scan, '{');
  for (JsonText key; scan_key(&scan, &key);) {
    JsonText value = scan_value(&scan);
    if (text_is(key, name))
      return value;
  }
  return (JsonText){0};
}

static Value read_field(const Event *event, const Field *field) {
  JsonText json = held_member(event->record, field->offset);
  if (field->offset == MEMBER_ARGS)
    json = tracejson_argument(json, field->name);
  if (field->unit == UNIT_NONE)
    return tracejson_value(event->schema->source, json);
  int64_t ns = tracejson_microseconds(event->schema->source, json);
  return ns == NO_TIME ? value_nil() : value_integer(ns);
}

static const SchemaOps event_ops = {.read = read_field};

static bool has_field(const Field *fields, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (strcmp(fields[i].name, name) == 0)
      return true;
  return false;
}

static Schema *declare(Source *source, const TraceObject *object) {
  Field fields[COUNT_OF(common_fields) + ARGUMENT_LIMIT];
  size_t count = COUNT_OF(common_fields) - (tracejson_is_complete(object) ? 0 : SPAN_FIELDS);
  memcpy(fields, common_fields, sizeof common_fields);
  Arena *scratch = &source->recording->scratch;
  JsonScan scan = scan_over(object->members[MEMBER_ARGS].text, object->members[MEMBER_ARGS].size);
  scan_expect(&scan, '{');
  bool copied = true;
  for (JsonText key; copied && count < COUNT_OF(fields) && scan_key(&scan, &key);) {
    const char *name = arena_copy(scratch, key.text, key.size);
    ValueKind kind = tracejson_value(source, scan_value(&scan)).kind;
    copied = name != NULL;
    if (name && !has_field(fields, count, name))
      fields[count++] = (Field){.name = name, .kind = kind, .offset = MEMBER_ARGS};
  }
  Value name = tracejson_value(source, object->members[MEMBER_NAME]);
  Schema description = {.name = name.kind == VALUE_TEXT && name.size
                                    ? arena_copy(scratch, name.text, name.size)
                                    : "unnamed",
                        .fields = fields,
                        .field_count = count,
                        .ops = &event_ops};
  if (copied && description.name)
    return source_declare(source, &description);
  source_no_memory(source);
  return NULL;
}

static bool write_signature(Bytes *signature, const TraceObject *object) {
  JsonText name = object->members[MEMBER_NAME], args = object->members[MEMBER_ARGS];
  signature->count = 0;
  if (!array_push(signature, tracejson_is_complete(object)) ||
      (name.size && !bytes_append(signature, name.text, name.size)))
    return false;
  JsonScan scan = scan_over(args.text, args.size);
  scan_expect(&scan, '{');
  for (JsonText key; scan_key(&scan, &key); scan_value(&scan))
    if (!bytes_append(signature, key.text, key.size + 1)) /* with its closing quote */
      return false;
  return true;
}

Schema *tracejson_schema(TraceSchemas *schemas, Source *source, const TraceObject *object) {
  const char *signature =
      write_signature(&schemas->signature, object)
          ? intern(&schemas->by_signature, schemas->signature.items, schemas->signature.count)
          : NULL;
  if (!signature) {
    source_no_memory(source);
    return NULL;
  }
  void **schema = interned_attachment(signature);
  if (!*schema)
    *schema = declare(source, object);
  return *schema;
}

void tracejson_schemas_free(TraceSchemas *schemas) {
  interner_free(&schemas->by_signature);
  array_free(&schemas->signature);
}
