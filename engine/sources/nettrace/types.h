/* The event types of a file, by metadata id, as the engine's schemas. */
#pragma once

#include "base/intern.h"
#include "core/source.h"
#include "sources/nettrace/blocks.h"

typedef struct NetType {
  Schema *schema;
  const struct NetKnownEvent *variant; /* see NetKnownEvent */
  Schema *variant_schema;
} NetType;

typedef struct NetTypes {
  Source *source;
  const NetFile *file;
  const SchemaOps *ops;
  Map by_id;
  Interner rows; /* each has its NetType attached, so that a repeated row declares nothing new */
  Arena arena;
} NetTypes;

/* False with the error set. */
bool nettrace_types_add(NetTypes *types, const NetBlock *block);
/* The schema of an event whose type has a variant. */
Schema *nettrace_variant_schema(const NetType *type, const uint8_t *payload, size_t size);
void nettrace_types_free(NetTypes *types);
