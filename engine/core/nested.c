#include "core/nested.h"

#include <stdlib.h>
#include <string.h>

const Field *nested_find(const Schema *schema, const char *path) {
  for (const NestedField *known = schema->nested; known; known = known->next)
    if (strcmp(known->field.name, path) == 0)
      return &known->field;
  return NULL;
}

const Field *nested_field(Recording *recording, Schema *schema, const Field *outer,
                          const char *path, const char *members) {
  NestedField *nested = arena_alloc(&recording->arena, 1, sizeof *nested);
  const char *name = arena_copy(&recording->arena, path, strlen(path));
  if (!nested || !name) {
    error_no_memory(&recording->error);
    return NULL;
  }
  *nested = (NestedField){.field = {.name = name, .layout = FIELD_NESTED},
                          .outer = outer,
                          .members = name + (members - path),
                          .next = schema->nested};
  schema->nested = nested;
  return &nested->field;
}

/* The items of a list count from 1, as in Lua. */
static Value member_of(Value value, const char *name, size_t size) {
  if (value.kind == VALUE_LIST) {
    char *end;
    unsigned long place = strtoul(name, &end, 10);
    if (end == name + size && place >= 1 && place <= value.size)
      return value.items[place - 1];
  } else if (value.kind == VALUE_RECORD) {
    for (uint32_t i = 0; i < value.size; i++)
      if (strncmp(value.members[i].name, name, size) == 0 && !value.members[i].name[size])
        return value.members[i].value;
  }
  return value_nil();
}

Value nested_read(Recording *recording, const Event *event, const Field *field) {
  NestedField *nested = (NestedField *)(uintptr_t)field;
  Value value = event_read(recording, event, nested->outer);
  const char *name = nested->members;
  do {
    size_t size = strcspn(name, ".");
    value = member_of(value, name, size);
    name += size;
  } while (*name++);
  if (value.kind == VALUE_NIL)
    nested->missed = true;
  else
    nested->found = true;
  return value;
}
