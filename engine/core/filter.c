#include "core/filter.h"

#include <string.h>

#include "core/nested.h"

const Field *filter_field(const Schema *schema, const char *name) {
  static const char OWN[] = "args.";
  if (strncmp(name, OWN, sizeof OWN - 1) == 0)
    return schema_field(schema, name + sizeof OWN - 1);
  return schema_visible_field(schema, name);
}

const Field *filter_path(Recording *recording, Schema *schema, const char *path) {
  const Field *field = filter_field(schema, path);
  if (field || !strchr(path, '.') || (field = nested_find(schema, path)))
    return field;
  /* A field's own name may have dots, so the longest name is tried first. */
  char *outer = arena_copy(&recording->arena, path, strlen(path));
  if (!outer) {
    error_no_memory(&recording->error);
    return NULL;
  }
  for (char *dot; (dot = strrchr(outer, '.'));) {
    *dot = '\0';
    if ((field = filter_field(schema, outer)))
      return nested_field(recording, schema, field, path, path + (dot - outer) + 1);
  }
  return NULL;
}

static Relation relation_of(const char *sign) {
  static const char *const SIGNS[RELATION_COUNT] = {"==", "~=", "<", "<=", ">", ">="};
  for (int relation = 0; relation < RELATION_COUNT; relation++)
    if (strcmp(SIGNS[relation], sign) == 0)
      return (Relation)relation;
  return RELATION_AMONG;
}

static void note_if_plain(Condition *condition) {
  static const bool PASSES[RELATION_COUNT][3] = {
      [RELATION_AMONG] = {false, true, false}, [RELATION_NOT_AMONG] = {true, false, true},
      [RELATION_BELOW] = {true, false, false}, [RELATION_AT_MOST] = {true, true, false},
      [RELATION_ABOVE] = {false, false, true}, [RELATION_AT_LEAST] = {false, true, true}};
  const Field *field = condition->field;
  if (!field || field->layout != FIELD_VALUE || field->unit == UNIT_TIME || condition->count != 1)
    return;
  ValueKind kind = condition->values[0].kind;
  bool has_no_order = kind == VALUE_BOOLEAN || kind == VALUE_TEXT;
  if (kind == VALUE_INTEGER || (has_no_order && condition->relation < RELATION_BELOW)) {
    condition->plain_kind = kind;
    memcpy(condition->passes, PASSES[condition->relation], sizeof condition->passes);
  }
}

bool filter_resolve(Recording *recording, Value conditions, Schema *schema, Filter *filter) {
  enum { PATH, SIGN, VALUES };
  *filter = (Filter){.count = conditions.kind == VALUE_LIST ? conditions.size : 0};
  filter->conditions = arena_alloc(&recording->arena, filter->count, sizeof *filter->conditions);
  if (!filter->conditions)
    return error_no_memory(&recording->error);
  for (size_t i = 0; i < filter->count; i++) {
    const Value *given = conditions.items[i].items;
    filter->conditions[i] = (Condition){.field = filter_path(recording, schema, given[PATH].text),
                                        .relation = relation_of(given[SIGN].text),
                                        .values = given[VALUES].items,
                                        .count = given[VALUES].size};
    note_if_plain(&filter->conditions[i]);
    filter->impossible |= !filter->conditions[i].field;
  }
  return !error_failed(&recording->error);
}

int64_t filter_least(const Filter *filter, const Field *field) {
  int64_t least = 0;
  for (size_t i = 0; i < filter->count; i++) {
    const Condition *condition = &filter->conditions[i];
    bool is_bound =
        condition->relation == RELATION_ABOVE || condition->relation == RELATION_AT_LEAST;
    if (is_bound && condition->field == field && condition->plain_kind == VALUE_INTEGER &&
        condition->values[0].integer > least)
      least = condition->values[0].integer;
  }
  return least;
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

/* The name that the trace gives to a number. */
static Value symbol_of(const Event *event, const Field *field) {
  Schema *schema = event->schema;
  if (field->layout == FIELD_HEADER || field->layout == FIELD_NESTED)
    return value_nil();
  Value name = schema->ops && schema->ops->symbol ? schema->ops->symbol(event, field) : value_nil();
  uint64_t *seen = name.kind == VALUE_NIL ? &schema->unnamed : &schema->named;
  *seen |= UINT64_C(1) << ((field - schema->fields) & 63);
  return name;
}

static bool is_among(const Condition *condition, const Event *event, Value value) {
  for (size_t i = 0; i < condition->count; i++) {
    Value wanted = condition->values[i];
    if (values_equal(value, wanted))
      return true;
    if (wanted.kind == VALUE_TEXT && value.kind == VALUE_INTEGER &&
        values_equal(symbol_of(event, condition->field), wanted))
      return true;
  }
  return false;
}

/* Nothing but a number, and no NaN, is above or below another. */
static bool compares(Relation relation, Value value, Value bound) {
  if (value.kind != VALUE_INTEGER && value.kind != VALUE_REAL)
    return false;
  bool whole = value.kind == VALUE_INTEGER && bound.kind == VALUE_INTEGER;
  bool below = whole ? value.integer < bound.integer : real_of(value) < real_of(bound);
  bool above = whole ? value.integer > bound.integer : real_of(value) > real_of(bound);
  if (below)
    return relation == RELATION_BELOW || relation == RELATION_AT_MOST;
  if (above)
    return relation == RELATION_ABOVE || relation == RELATION_AT_LEAST;
  bool equal = whole || real_of(value) == real_of(bound);
  return equal && (relation == RELATION_AT_MOST || relation == RELATION_AT_LEAST);
}

static __attribute__((noinline)) bool holds(Recording *recording, const Condition *condition,
                                            const Event *event) {
  const Field *field = condition->field;
  Value value = event_read(recording, event, field);
  if (field->layout == FIELD_HEADER) {
    Schema *schema = event->schema;
    uint8_t *seen = value.kind == VALUE_NIL ? &schema->headers_missed : &schema->headers_found;
    *seen |= (uint8_t)(1u << field->offset);
  }
  if (condition->relation == RELATION_AMONG)
    return is_among(condition, event, value);
  if (condition->relation == RELATION_NOT_AMONG)
    return !is_among(condition, event, value);
  return compares(condition->relation, value, condition->values[0]);
}

static inline bool holds_quickly(Recording *recording, const Condition *condition,
                                 const Event *event) {
  if (condition->plain_kind != VALUE_NIL) {
    const Value *value = (const Value *)event->payload + condition->field->offset;
    int64_t bound = condition->values[0].integer;
    if (value->kind == condition->plain_kind && value->kind == VALUE_TEXT)
      return condition->passes[values_equal(*value, condition->values[0])];
    if (value->kind == condition->plain_kind)
      return condition->passes[(value->integer >= bound) + (value->integer > bound)];
    if (value->kind == VALUE_NIL)
      return condition->relation == RELATION_NOT_AMONG;
  }
  return holds(recording, condition, event);
}

bool filter_passes(Recording *recording, const Filter *filter, const Event *event) {
  for (size_t i = 0; i < filter->count; i++)
    if (!holds_quickly(recording, &filter->conditions[i], event))
      return false;
  return true;
}
