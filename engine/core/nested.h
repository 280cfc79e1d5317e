/* A member of a field that is a record or a list, named by a path such as "objectClass.name" or
 * "args.args.1". It is a Field of its own, so filters and keys read it like any other. */
#pragma once

#include "core/recording.h"

struct NestedField {
  Field field; /* its name is the whole path */
  const Field *outer;
  const char *members; /* the rest of the path, after the outer field's name */
  bool found;          /* some event had it */
  bool missed;         /* some event lacked it */
  NestedField *next;   /* of the same schema */
};

/* One that nested_field has made, or NULL. */
const Field *nested_find(const Schema *schema, const char *path);
/* `members` is the end of `path`. NULL without memory, with the recording's error set. */
const Field *nested_field(Recording *recording, Schema *schema, const Field *outer,
                          const char *path, const char *members);
Value nested_read(Recording *recording, const Event *event, const Field *field);
