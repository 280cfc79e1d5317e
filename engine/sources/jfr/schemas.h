/* A chunk's event types as the engine's schemas, which chunks that describe them alike share. */
#pragma once

#include "sources/jfr/chunk.h"

/* Finds the type's common fields, and its schema if an earlier chunk has declared that. */
bool jfr_recognise(JfrChunk *chunk, JfrType *type);
/* Gives a recognised type a schema, if it has none. */
bool jfr_declare(JfrChunk *chunk, JfrType *type);
