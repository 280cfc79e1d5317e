/* Finding and decoding the values in a chunk's events and constant pools. */
#pragma once

#include "sources/jfr/chunk.h"

/* Where a value of some type is written. Without a type it is absent, as is all within it. */
typedef struct JfrPlace {
  JfrType *type;
  Cursor cursor;
} JfrPlace;

void jfr_skip(Cursor *cursor, const JfrType *type);
/* Steps from the start of a struct to one of its fields. */
void jfr_seek(Cursor *cursor, const JfrType *type, const JfrField *field);
/* Where a field begins in the event, of this type, that was last taken from its chunk. */
Cursor jfr_event_field(const JfrType *type, const JfrField *field);
/* Steps over one item of a field and returns where its value is. */
JfrPlace jfr_item(const JfrChunk *chunk, Cursor *cursor, const JfrField *field);
JfrPlace jfr_member(const JfrChunk *chunk, JfrPlace owner, const char *name);

int64_t jfr_integer(JfrPlace place, int64_t otherwise);
/* A string, looking through wrappers; else nil. It may point into recording->scratch. */
Value jfr_text(const JfrChunk *chunk, JfrPlace place);
/* A field of that event, as scripts see it. */
Value jfr_read_field(const Event *event, const Field *field);
ValueKind jfr_value_kind(const JfrField *field);
