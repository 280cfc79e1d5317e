/* A chunk's event types as the engine's schemas. */
#pragma once

#include "sources/jfr/chunk.h"

/* Sets the type's schema, which chunks that describe it alike share. */
bool jfr_declare(JfrChunk *chunk, JfrType *type);
