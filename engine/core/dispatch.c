#include <string.h>

#include "core/recording.h"

bool glob_matches(const char *pattern, const char *name) {
  const char *after_star = NULL;
  const char *retry = NULL;
  while (*name) {
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = name;
    } else if (*pattern == '?' || *pattern == *name) {
      pattern++;
      name++;
    } else if (after_star) {
      pattern = after_star;
      name = ++retry;
    } else {
      return false;
    }
  }
  return pattern[strspn(pattern, "*")] == '\0';
}

static bool bind(Recording *recording, Subscriber *subscriber, Schema *schema) {
  Binding *binding = NULL;
  if (!glob_matches(subscriber->pattern, schema->name))
    return true;
  if (!subscriber->bind(subscriber, schema, &binding))
    return false;
  if (!binding)
    return true;
  if (!array_push(&schema->bindings, binding))
    return error_no_memory(&recording->error);
  if (subscriber->first) {
    Binding **bindings = schema->bindings.items;
    memmove(bindings + 1, bindings, (schema->bindings.count - 1) * sizeof *bindings);
    bindings[0] = binding;
  }
  schema->wanted = true;
  return true;
}

bool dispatch_subscribe(Recording *recording, Subscriber *subscriber) {
  Dispatch *dispatch = &recording->dispatch;
  if (!array_push(&dispatch->subscribers, subscriber))
    return error_no_memory(&recording->error);
  for (size_t i = 0; i < dispatch->schemas.count; i++)
    if (!bind(recording, subscriber, dispatch->schemas.items[i]))
      return false;
  return true;
}

EventType *dispatch_find_type(const Dispatch *dispatch, const char *name) {
  const char *known = intern_find(&dispatch->type_names, name, strlen(name));
  return known ? *interned_attachment(known) : NULL;
}

static EventType *get_type(Recording *recording, const char *name) {
  Dispatch *dispatch = &recording->dispatch;
  const char *known = intern_string(&dispatch->type_names, name);
  if (!known)
    return NULL;
  void **attached = interned_attachment(known);
  if (!*attached) {
    EventType *type = arena_alloc(&recording->arena, 1, sizeof *type);
    if (!type || !array_push(&dispatch->types, type))
      return NULL;
    type->name = known;
    *attached = type;
  }
  return *attached;
}

static const Field *field_with_unit(const Schema *schema, const char *name, Unit unit) {
  const Field *field = schema_field(schema, name);
  return field && field->unit == unit ? field : NULL;
}

static bool is_int(const Schema *schema, const Field *field) {
  return field->layout == FIELD_SIGNED && field->size == sizeof(int32_t) &&
         field->kind == VALUE_INTEGER && field->unit != UNIT_TIME &&
         schema->big_endian == HOST_IS_BIG_ENDIAN;
}

static Schema *copy_schema(Recording *recording, const Schema *description) {
  size_t count = description->field_count;
  Schema *schema = arena_alloc(&recording->arena, 1, sizeof *schema);
  Field *fields = arena_alloc(&recording->arena, count, sizeof *fields);
  if (!schema || !fields)
    return NULL;
  *schema = (Schema){.fields = fields,
                     .field_count = count,
                     .ops = description->ops,
                     .detail = description->detail,
                     .big_endian = description->big_endian,
                     .auxiliary = description->auxiliary,
                     .counter = description->counter,
                     .of_values = true};
  for (size_t i = 0; i < count; i++) {
    fields[i] = description->fields[i];
    fields[i].name = intern_string(&recording->strings, fields[i].name);
    if (!fields[i].name)
      return NULL;
    if (is_int(schema, &fields[i]))
      fields[i].layout = FIELD_INT;
    schema->of_values &= fields[i].layout == FIELD_VALUE && fields[i].offset == i;
  }
  schema->duration = field_with_unit(schema, "duration", UNIT_NS);
  schema->start = schema->duration ? field_with_unit(schema, "start", UNIT_TIME) : NULL;
  return schema;
}

Schema *dispatch_declare(Recording *recording, Source *source, const Schema *description) {
  Dispatch *dispatch = &recording->dispatch;
  if (dispatch->schemas.count >= SCHEMA_LIMIT) {
    error_set(&recording->error, GCM_BAD_INPUT,
              "%s: describes more than the limit of %d kinds of event; record fewer",
              source ? source->path : "the script", SCHEMA_LIMIT);
    return NULL;
  }
  Schema *schema = copy_schema(recording, description);
  EventType *type = schema ? get_type(recording, description->name) : NULL;
  if (!type || !array_push(&dispatch->schemas, schema) || !array_push(&type->schemas, schema)) {
    error_no_memory(&recording->error);
    return NULL;
  }
  schema->name = type->name;
  schema->type = type;
  schema->source = source;
  type->supplied |= source != NULL;
  for (size_t i = 0; i < dispatch->subscribers.count; i++)
    if (!bind(recording, dispatch->subscribers.items[i], schema))
      return NULL;
  return schema;
}

bool dispatch_drain(Recording *recording) {
  EventQueue *queue = &recording->dispatch.emitted;
  if (!queue->events.count)
    return true;
  while (queue->taken < queue->events.count) {
    /* The event is copied, since handlers make the queue grow. */
    Event event = queue->events.items[queue->taken++];
    if (!dispatch_deliver(&recording->dispatch, &event))
      return false;
  }
  queue->events.count = queue->taken = 0;
  arena_reset(&queue->payloads);
  return true;
}

void event_queue_free(EventQueue *queue) {
  array_free(&queue->events);
  arena_free(&queue->payloads);
}

void dispatch_free(Dispatch *dispatch) {
  for (size_t i = 0; i < dispatch->schemas.count; i++)
    array_free(&dispatch->schemas.items[i]->bindings);
  for (size_t i = 0; i < dispatch->types.count; i++)
    array_free(&dispatch->types.items[i]->schemas);
  array_free(&dispatch->schemas);
  array_free(&dispatch->types);
  array_free(&dispatch->subscribers);
  interner_free(&dispatch->type_names);
  event_queue_free(&dispatch->emitted);
}
