#include "core/filter.h"

#include <string.h>

const Field *filter_field(const Schema *schema, const char *name) {
  static const char OWN[] = "args.";
  if (strncmp(name, OWN, sizeof OWN - 1) == 0)
    return schema_field(schema, name + sizeof OWN - 1);
  return schema_visible_field(schema, name);
}

bool filter_resolve(Recording *recording, Value where, const Schema *schema, Filter *filter) {
  *filter = (Filter){.count = where.kind == VALUE_RECORD ? where.size : 0};
  filter->conditions = arena_alloc(&recording->arena, filter->count, sizeof *filter->conditions);
  if (!filter->conditions)
    return error_no_memory(&recording->error);
  for (size_t i = 0; i < filter->count; i++) {
    const Member *member = &where.members[i];
    bool list = member->value.kind == VALUE_LIST;
    filter->conditions[i] = (Condition){.field = filter_field(schema, member->name),
                                        .values = list ? member->value.items : &member->value,
                                        .count = list ? member->value.size : 1};
    filter->impossible |= !filter->conditions[i].field;
  }
  return true;
}

bool values_equal(Value a, Value b) {
  if (a.kind != b.kind)
    return (a.kind == VALUE_REAL && b.kind == VALUE_INTEGER && a.real == (double)b.integer) ||
           (b.kind == VALUE_REAL && a.kind == VALUE_INTEGER && b.real == (double)a.integer);
  if (a.kind == VALUE_TEXT)
    return a.size == b.size && (!a.size || memcmp(a.text, b.text, a.size) == 0);
  if (a.kind == VALUE_STACK)
    return a.stack == b.stack;
  return a.kind == VALUE_NIL || a.integer == b.integer;
}

static bool holds(Recording *recording, const Condition *condition, const Event *event) {
  const SchemaOps *ops = event->schema->ops;
  Value value = event_read(recording, event, condition->field);
  for (size_t i = 0; i < condition->count; i++) {
    Value wanted = condition->values[i];
    if (values_equal(value, wanted))
      return true;
    /* A number may be asked for by the name that the trace gives it. */
    if (wanted.kind == VALUE_TEXT && value.kind == VALUE_INTEGER && ops && ops->symbol &&
        condition->field->layout != FIELD_HEADER &&
        values_equal(ops->symbol(event, condition->field), wanted))
      return true;
  }
  return false;
}

bool filter_passes(Recording *recording, const Filter *filter, const Event *event) {
  for (size_t i = 0; i < filter->count; i++)
    if (!holds(recording, &filter->conditions[i], event))
      return false;
  return true;
}
