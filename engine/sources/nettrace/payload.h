/* Payloads as values. */
#pragma once

#include "base/cursor.h"
#include "sources/nettrace/layout.h"

/* Describes the members of `object` to the engine; NULL without memory. */
Field *nettrace_fields(Arena *arena, const NetLayout *object);

/* For SchemaOps. The schema's detail is the object that its fields were made from. */
Value nettrace_read_field(const Event *event, const Field *field);
Value nettrace_field_symbol(const Event *event, const Field *field);

/* Steps over a NUL-ended UTF-16 string and returns its units. */
Cursor nettrace_utf16_text(Cursor *cursor);
/* The units in UTF-8, with a NUL; NULL without memory. */
char *nettrace_to_utf8(Arena *arena, Cursor units, size_t *size);
