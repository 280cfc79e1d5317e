/* A subscription's `where`: each named field must equal one of its values. */
#pragma once

#include "core/recording.h"

typedef struct Condition {
  const Field *field;
  const Value *values;
  size_t count;
} Condition;

typedef struct Filter {
  Condition *conditions;
  size_t count;
  bool impossible; /* the schema lacks one of the fields */
} Filter;

/* NAME as in `e.NAME`, or "args.NAME". NULL if the schema has no such field. */
const Field *filter_field(const Schema *schema, const char *name);
/* `where` is nil, or a record of values and lists that outlives the filter. False: no memory. */
bool filter_resolve(Recording *recording, Value where, const Schema *schema, Filter *filter);
bool filter_passes(Recording *recording, const Filter *filter, const Event *event);
bool values_equal(Value a, Value b);
