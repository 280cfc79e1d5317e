#include "core/nested.h"
#include "core/recording.h"

const Field header_fields[HEADER_FIELD_COUNT] = {
    {"event", VALUE_TEXT, UNIT_NONE, FIELD_HEADER, HEADER_EVENT, 0, NULL},
    {"time", VALUE_INTEGER, UNIT_TIME, FIELD_HEADER, HEADER_TIME, 0, NULL},
    {"pid", VALUE_INTEGER, UNIT_NONE, FIELD_HEADER, HEADER_PID, 0, NULL},
    {"tid", VALUE_INTEGER, UNIT_NONE, FIELD_HEADER, HEADER_TID, 0, NULL},
    {"cpu", VALUE_INTEGER, UNIT_NONE, FIELD_HEADER, HEADER_CPU, 0, NULL},
    {"comm", VALUE_TEXT, UNIT_NONE, FIELD_HEADER, HEADER_COMM, 0, NULL},
    {"stack", VALUE_STACK, UNIT_NONE, FIELD_HEADER, HEADER_STACK, 0, NULL},
};

static const Field *find_field(const Field *fields, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (fields[i].name[0] == name[0] && strcmp(fields[i].name, name) == 0)
      return &fields[i];
  return NULL;
}

const Field *header_field(const char *name) {
  return find_field(header_fields, HEADER_FIELD_COUNT, name);
}

const Field *schema_field(const Schema *schema, const char *name) {
  return find_field(schema->fields, schema->field_count, name);
}

const Field *schema_visible_field(const Schema *schema, const char *name) {
  const Field *field = header_field(name);
  return field ? field : schema_field(schema, name);
}

const Stack *event_stack(const Event *event) {
  for (; event; event = event->cause) {
    if (event->stack)
      return event->stack;
    if (event->schema->ops && event->schema->ops->stack)
      return event->schema->ops->stack(event);
  }
  return NULL;
}

int32_t event_pid(const Recording *recording, const Event *event) {
  if (event->pid != NO_ID || event->tid == NO_ID)
    return event->pid;
  const ThreadInfo *thread = threads_find(&recording->threads, event->tid);
  return thread ? thread->pid : NO_ID;
}

bool schema_wants_field(const Schema *schema, const char *name) {
  const Field *field = schema_field(schema, name);
  if (!field)
    return false;
  return schema->naming_fields < schema->bindings.count ||
         (schema->fields_named >> ((field - schema->fields) & 63) & 1);
}

bool event_is_superseded(const Recording *recording, const Event *event) {
  return event->schema->type->exclusive && event->source &&
         map_get(&event->source->superseded_pids, (uint32_t)event_pid(recording, event));
}

static const char *event_comm(const Recording *recording, const Event *event) {
  if (event->comm || event->tid == NO_ID)
    return event->comm;
  const ThreadInfo *thread = threads_find(&recording->threads, event->tid);
  return thread ? thread->comm : NULL;
}

static Value read_header(const Recording *recording, const Event *event, HeaderField which) {
  switch (which) {
  case HEADER_TIME:
    return event->time == NO_TIME ? value_nil() : value_integer(event->time);
  case HEADER_PID:
    return id_value(event_pid(recording, event));
  case HEADER_TID:
    return id_value(event->tid);
  case HEADER_CPU:
    return id_value(event->cpu);
  case HEADER_COMM:
    return value_string(event_comm(recording, event));
  case HEADER_STACK:
    return value_stack(event_stack(event));
  default:
    return value_string(event->schema->name);
  }
}

static Value read_in_place(const Event *event, const Field *field) {
  if (field->layout != FIELD_CHARS) {
    Value value = event_read_integer(event, field);
    bool boolean = field->kind == VALUE_BOOLEAN && value.kind != VALUE_NIL;
    return boolean ? value_boolean(value.integer != 0) : value;
  }
  Cursor cursor = cursor_over(event->payload, event->size, event->schema->big_endian);
  if (!cursor_skip(&cursor, field->offset))
    return value_nil();
  size_t left = cursor_left(&cursor);
  const char *text = (const char *)cursor.at;
  return value_text(text, strnlen(text, field->size < left ? field->size : left));
}

Value event_decode(Recording *recording, const Event *event, const Field *field) {
  const Schema *schema = event->schema;
  Value value;
  if (field->layout == FIELD_HEADER)
    return read_header(recording, event, (HeaderField)field->offset);
  if (field->layout == FIELD_NESTED)
    return nested_read(recording, event, field);
  if (field->layout == FIELD_VALUE)
    value = ((const Value *)event->payload)[field->offset];
  else if (field->layout != FIELD_DECODED)
    value = read_in_place(event, field);
  else
    value = schema->ops && schema->ops->read ? schema->ops->read(event, field) : value_nil();
  if (field->unit == UNIT_TIME && value.kind == VALUE_INTEGER && schema->source)
    value.integer = time_add(value.integer, schema->source->shift);
  return value;
}
