#include "sources/jfr/values.h"

#include "core/recording.h"
#include "sources/jfr/names.h"
#include "sources/jfr/wire.h"

/* Constants may refer to each other in circles: past this many values, references give nil. */
enum { VALUES_PER_FIELD_LIMIT = 1 << 16 };

static void skip_value(Cursor *cursor, const JfrType *type, unsigned depth);

static void skip_items(Cursor *cursor, const JfrField *field, unsigned depth) {
  for (size_t count = field->array ? jfr_count(cursor) : 1; count && !cursor->failed; count--) {
    if (field->pooled || field->type->encoding >= JFR_CHAR)
      jfr_varint(cursor);
    else
      skip_value(cursor, field->type, depth);
  }
}

static inline __attribute__((always_inline)) void skip_field(Cursor *cursor, const JfrField *field,
                                                             unsigned depth) {
  if (field->is_varint) {
    jfr_skip_varint(cursor);
  } else {
    Cursor copy = *cursor; /* lets the caller's stay in registers */
    skip_items(&copy, field, depth);
    *cursor = copy;
  }
}

static void skip_value(Cursor *cursor, const JfrType *type, unsigned depth) {
  switch (type->encoding) {
  case JFR_STRUCT:
    if (depth >= VALUE_DEPTH_LIMIT)
      cursor_fail(cursor);
    for (size_t i = 0; i < type->field_count && !cursor->failed; i++)
      skip_field(cursor, &type->fields[i], depth + 1);
    break;
  case JFR_STRING:
    jfr_skip_string(cursor);
    break;
  case JFR_BOOLEAN:
  case JFR_BYTE:
    cursor_skip(cursor, 1);
    break;
  case JFR_FLOAT:
  case JFR_DOUBLE:
    cursor_skip(cursor, type->encoding == JFR_FLOAT ? 4 : 8);
    break;
  default:
    jfr_varint(cursor);
  }
}

void jfr_skip(Cursor *cursor, const JfrType *type) {
  skip_value(cursor, type, 0);
}

void jfr_seek(Cursor *cursor, const JfrType *type, const JfrField *field) {
  Cursor local = *cursor;
  for (const JfrField *before = type->fields; before < field; before++)
    skip_field(&local, before, 0);
  *cursor = local;
}

Cursor jfr_event_field(const JfrType *type, const JfrField *field) {
  JfrChunk *chunk = type->chunk;
  size_t index = (size_t)(field - type->fields), found = chunk->fields_found;
  if (index < found)
    return (Cursor){chunk->fields[index], chunk->event_end, true, false};
  Cursor cursor = {chunk->fields[found - 1], chunk->event_end, true, false};
  for (size_t next = found; next <= index && !cursor.failed; next++) {
    skip_field(&cursor, &type->fields[next - 1], 0);
    if (next < JFR_REMEMBERED_FIELDS && !cursor.failed)
      chunk->fields[found++] = cursor.at;
  }
  chunk->fields_found = found;
  return cursor;
}

static JfrPlace find_constant(const JfrChunk *chunk, JfrType *type, Cursor *key) {
  uint64_t offset = map_get(&type->pool, jfr_varint(key));
  if (!offset || key->failed)
    return (JfrPlace){0};
  return (JfrPlace){type, jfr_chunk_at(chunk, offset)};
}

JfrPlace jfr_item(const JfrChunk *chunk, Cursor *cursor, const JfrField *field) {
  if (field->pooled)
    return find_constant(chunk, field->type, cursor);
  JfrPlace place = {field->type, *cursor};
  jfr_skip(cursor, field->type);
  return cursor->failed ? (JfrPlace){0} : place;
}

JfrPlace jfr_member(const JfrChunk *chunk, JfrPlace owner, const char *name) {
  const JfrField *field = owner.type ? jfr_find_field(owner.type, name) : NULL;
  if (!field || field->array)
    return (JfrPlace){0};
  jfr_seek(&owner.cursor, owner.type, field);
  return jfr_item(chunk, &owner.cursor, field);
}

/* Negative numbers are written as their bits, so each is narrowed to its type. */
static inline int64_t narrow(uint64_t bits, JfrEncoding encoding, bool is_unsigned) {
  if (encoding == JFR_LONG)
    return (int64_t)bits;
  unsigned spare = encoding == JFR_INT ? 32 : encoding == JFR_BYTE ? 56 : 48;
  if (is_unsigned || encoding == JFR_CHAR)
    return (int64_t)(bits << spare >> spare);
  return (int64_t)(bits << spare) >> spare;
}

static int64_t read_integer(Cursor *cursor, JfrEncoding encoding, bool is_unsigned) {
  uint64_t bits = encoding == JFR_BYTE ? cursor_u8(cursor) : jfr_varint(cursor);
  return narrow(bits, encoding, is_unsigned);
}

int64_t jfr_integer(JfrPlace place, int64_t otherwise) {
  if (!place.type || place.type->encoding < JFR_CHAR)
    return otherwise;
  return read_integer(&place.cursor, place.type->encoding, false);
}

Value jfr_text(const JfrChunk *chunk, JfrPlace place) {
  Source *source = chunk->file->source;
  for (unsigned hops = 0; place.type && hops < VALUE_DEPTH_LIMIT; hops++) {
    if (place.type->role == JFR_WRAPPER && !place.type->fields->array) {
      const JfrField *only = place.type->fields;
      place = only->pooled ? find_constant(chunk, only->type, &place.cursor)
                           : (JfrPlace){only->type, place.cursor};
      continue;
    }
    if (place.type->encoding != JFR_STRING)
      break;
    Cursor key = place.cursor;
    if (cursor_u8(&key) == JFR_STRING_POOLED) {
      place = find_constant(chunk, chunk->metadata.string, &key);
      continue;
    }
    Value text;
    if (jfr_read_string(&place.cursor, &source->recording->scratch, &text))
      return text;
    source_no_memory(source);
    break;
  }
  return value_nil();
}

static inline Value in_unit(const JfrChunk *chunk, const JfrField *field, int64_t amount) {
  if (field->unit != UNIT_NS && field->unit != UNIT_TIME)
    return value_integer(amount);
  if (amount == INT64_MIN) /* JFR's "not applicable" */
    return value_nil();
  const JfrClock *clock = &chunk->header.clock;
  int64_t ns;
  if (!field->ns_per_unit)
    ns = field->unit == UNIT_TIME ? jfr_instant(clock, amount)
                                  : time_from_ticks(amount, clock->per_second);
  else if (__builtin_mul_overflow(amount, field->ns_per_unit, &ns))
    ns = amount > 0 ? INT64_MAX : -INT64_MAX;
  return value_integer(ns);
}

static Value decode_integer(const JfrChunk *chunk, Cursor *cursor, const JfrField *field) {
  int64_t integer = read_integer(cursor, field->type->encoding, field->is_unsigned);
  return cursor->failed ? value_nil() : in_unit(chunk, field, integer);
}

typedef struct Decoder {
  const JfrChunk *chunk;
  size_t made;
} Decoder;

static Value decode_field(Decoder *decoder, Cursor *cursor, const JfrField *field, unsigned depth);

static void *allocate(Decoder *decoder, size_t count, size_t size) {
  Source *source = decoder->chunk->file->source;
  void *memory = arena_alloc(&source->recording->scratch, count, size);
  if (!memory)
    source_no_memory(source);
  decoder->made += count;
  return memory;
}

static Value decode_struct(Decoder *decoder, JfrPlace place, unsigned depth) {
  const JfrType *type = place.type;
  if (type->role == JFR_CLASS)
    return value_string(jfr_class_name(decoder->chunk, place));
  if (type->role == JFR_STACK)
    return value_stack(jfr_stack(decoder->chunk, place));
  if (depth + 2 >= VALUE_DEPTH_LIMIT || decoder->made > VALUES_PER_FIELD_LIMIT)
    return value_nil();
  if (type->role == JFR_WRAPPER)
    return decode_field(decoder, &place.cursor, type->fields, depth + 1);
  Member *members = allocate(decoder, type->field_count, sizeof *members);
  if (!members)
    return value_nil();
  for (size_t i = 0; i < type->field_count; i++) {
    members[i].name = type->fields[i].name;
    members[i].value = decode_field(decoder, &place.cursor, &type->fields[i], depth + 1);
  }
  return (Value){.kind = VALUE_RECORD, .size = (uint32_t)type->field_count, .members = members};
}

static Value decode_item(Decoder *decoder, Cursor *cursor, const JfrField *field, unsigned depth) {
  JfrEncoding encoding = field->type->encoding;
  if (!field->pooled && encoding >= JFR_CHAR)
    return decode_integer(decoder->chunk, cursor, field);
  JfrPlace place = jfr_item(decoder->chunk, cursor, field);
  if (!place.type)
    return value_nil();
  switch (encoding) {
  case JFR_STRUCT:
    return decode_struct(decoder, place, depth);
  case JFR_STRING:
    return jfr_text(decoder->chunk, place);
  case JFR_BOOLEAN:
    return value_boolean(cursor_u8(&place.cursor) != 0);
  case JFR_FLOAT:
    return value_real(cursor_f32(&place.cursor));
  case JFR_DOUBLE:
    return value_real(cursor_f64(&place.cursor));
  default:
    return decode_integer(decoder->chunk, &place.cursor, field);
  }
}

static Value decode_field(Decoder *decoder, Cursor *cursor, const JfrField *field, unsigned depth) {
  if (!field->array)
    return decode_item(decoder, cursor, field, depth);
  size_t count = jfr_count(cursor);
  Value *items = cursor->failed ? NULL : allocate(decoder, count, sizeof *items);
  if (!items)
    return value_nil();
  for (size_t i = 0; i < count; i++)
    items[i] = decode_item(decoder, cursor, field, depth + 1);
  return (Value){.kind = VALUE_LIST, .size = (uint32_t)count, .items = items};
}

static inline const Value *recent_text(const JfrType *type, uint64_t key) {
  const JfrRecentText *recent = &type->recent[key % JFR_RECENT_TEXTS];
  return recent->text.kind == VALUE_TEXT && recent->key == key ? &recent->text : NULL;
}

/* Causes, collectors and the like are a few constants that nearly every event refers to. */
static Value pooled_text(const JfrChunk *chunk, Cursor *cursor, JfrType *type) {
  Cursor peek = *cursor;
  uint64_t key = jfr_varint(&peek);
  if (recent_text(type, key) && !peek.failed)
    return *recent_text(type, key);
  Value text = jfr_text(chunk, find_constant(chunk, type, cursor));
  /* A text that had to be converted lasts only until the next event. */
  if (text.kind == VALUE_TEXT &&
      (uintptr_t)text.text - (uintptr_t)chunk->bytes.items < chunk->bytes.count)
    type->recent[key % JFR_RECENT_TEXTS] = (JfrRecentText){key, text};
  return text;
}

static Value decode_other(const JfrChunk *chunk, Cursor *cursor, const JfrField *field) {
  JfrType *type = field->type;
  if (!field->array && field->pooled && type->role == JFR_WRAPPER && !type->fields->array &&
      type->fields->type->encoding == JFR_STRING)
    return pooled_text(chunk, cursor, type);
  Value text;
  if (!field->array && !field->pooled && type->encoding == JFR_STRING &&
      jfr_take_ascii(cursor, &text))
    return text;
  if (!field->array && !field->pooled && type->encoding == JFR_STRING)
    return jfr_text(chunk, jfr_item(chunk, cursor, field));
  Decoder decoder = {.chunk = chunk};
  return decode_field(&decoder, cursor, field, 0);
}

static __attribute__((noinline)) Value read_any_field(const JfrType *type, const JfrField *field) {
  Cursor cursor = jfr_event_field(type, field);
  Value value = decode_other(type->chunk, &cursor, field);
  if (cursor.failed)
    source_warn(type->chunk->file->source, "a %s event is damaged, so some of its fields are nil",
                type->name);
  return value;
}

Value jfr_read_field(const Event *event, const Field *field) {
  const JfrType *type = event->record;
  const JfrChunk *chunk = type->chunk;
  const JfrField *described = &type->fields[field->offset];
  if (field->offset >= chunk->whole_varints)
    return read_any_field(type, described);
  uint64_t bits = jfr_varint_at(chunk->fields[field->offset]);
  if (described->pooled) {
    const Value *text = recent_text(described->type, bits);
    return text ? *text : read_any_field(type, described);
  }
  return in_unit(chunk, described, narrow(bits, described->type->encoding, described->is_unsigned));
}

ValueKind jfr_value_kind(const JfrField *field) {
  for (unsigned hops = 0; hops < VALUE_DEPTH_LIMIT; hops++)
    if (!field->array && field->type->role == JFR_WRAPPER)
      field = field->type->fields;
  if (field->array)
    return VALUE_LIST;
  switch (field->type->encoding) {
  case JFR_STRUCT:
    return field->type->role == JFR_CLASS   ? VALUE_TEXT
           : field->type->role == JFR_STACK ? VALUE_STACK
                                            : VALUE_RECORD;
  case JFR_STRING:
    return VALUE_TEXT;
  case JFR_BOOLEAN:
    return VALUE_BOOLEAN;
  case JFR_FLOAT:
  case JFR_DOUBLE:
    return VALUE_REAL;
  default:
    return VALUE_INTEGER;
  }
}
