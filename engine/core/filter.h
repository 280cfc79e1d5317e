/* A subscription's `where`: conditions on fields, all of which must hold. */
#pragma once

#include "core/recording.h"

typedef enum Relation {
  RELATION_AMONG,
  RELATION_NOT_AMONG,
  RELATION_BELOW,
  RELATION_AT_MOST,
  RELATION_ABOVE,
  RELATION_AT_LEAST,
  RELATION_COUNT
} Relation;

typedef struct Condition {
  const Field *field;
  Relation relation;
  const Value *values; /* one number, for a comparison */
  size_t count;
  /* Most conditions hold an item of the payload to one integer, boolean or text. For a value of
   * that kind, `passes` has the answer for below, equal and above. Otherwise the kind is nil. */
  ValueKind plain_kind;
  bool passes[3];
} Condition;

typedef struct Filter {
  Condition *conditions;
  size_t count;
  bool impossible; /* the schema lacks one of the fields */
} Filter;

/* NAME as in `e.NAME`, or "args.NAME". NULL if the schema has no such field. */
const Field *filter_field(const Schema *schema, const char *name);
/* The same, or a path into such a field. It may set the recording's error, for lack of memory. */
const Field *filter_path(Recording *recording, Schema *schema, const char *path);
/* `conditions` is nil, or a list that outlives the filter, as lua/gcm/script/where.lua makes it:
 * each item is {path, operator, values}. False if the recording's error is set. */
bool filter_resolve(Recording *recording, Value conditions, Schema *schema, Filter *filter);
bool filter_passes(Recording *recording, const Filter *filter, const Event *event);
/* A bound below which no value of the field passes, or 0 if the filter has no positive one. */
int64_t filter_least(const Filter *filter, const Field *field);
bool values_equal(Value a, Value b);
