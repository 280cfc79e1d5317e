/* The format declares no types: each name, with each set of `args` that it comes with, is one. */
#pragma once

#include "base/intern.h"
#include "sources/tracejson/stream.h"

typedef struct TraceSchemas {
  Interner by_signature;
  Bytes signature;
} TraceSchemas;

/* NULL with the error set. Events of the schema have a HeldEvent as their record. */
Schema *tracejson_schema(TraceSchemas *schemas, Source *source, const TraceObject *object);
void tracejson_schemas_free(TraceSchemas *schemas);

/* The value of one member of an event's `args`. */
JsonText tracejson_argument(JsonText args, const char *name);

static inline bool tracejson_is_complete(const TraceObject *object) {
  return text_is(object->members[MEMBER_PH], "\"X\"");
}
