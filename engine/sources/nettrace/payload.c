#include "sources/nettrace/payload.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/utf8.h"
#include "core/recording.h"

/* Items of no size could otherwise turn a few bytes into billions of values. */
enum { VALUE_LIMIT = 1 << 20 };

typedef struct Decoder {
  Source *source;
  Cursor payload; /* all of it */
  bool building;  /* false while stepping over the members before the wanted one */
  bool narrow_booleans;
  uint32_t values;
} Decoder;

Cursor nettrace_utf16_text(Cursor *cursor) {
  Cursor scan = *cursor;
  size_t size = 0;
  while (cursor_u16(&scan) != 0)
    size += 2;
  Cursor units = cursor_slice(cursor, size);
  cursor_skip(cursor, 2);
  return units;
}

char *nettrace_to_utf8(Arena *arena, Cursor units, size_t *size) {
  size_t count = cursor_left(&units) / 2;
  char *text = arena_alloc(arena, 3 * count + 1, 1);
  *size = 0;
  if (!text)
    return NULL;
  /* Names are short and nearly always ASCII, and copying one costs less than starting iconv. */
  for (Cursor rest = units; *size < count; ++*size) {
    uint16_t unit = cursor_u16(&rest);
    if (unit >= 0x80)
      return utf8_from_utf16(units.at, count, false, text, size) ? text : NULL;
    text[*size] = (char)unit;
  }
  return text;
}

static void *checked(Decoder *decoder, void *memory) {
  if (!memory)
    source_no_memory(decoder->source);
  return memory;
}

static void *allocate(Decoder *decoder, size_t count, size_t size) {
  if (!decoder->building)
    return NULL;
  return checked(decoder, arena_alloc(&decoder->source->recording->scratch, count, size));
}

static Value utf16_value(Decoder *decoder, Cursor units) {
  if (!decoder->building)
    return value_nil();
  size_t size;
  char *text = nettrace_to_utf8(&decoder->source->recording->scratch, units, &size);
  return checked(decoder, text) ? value_text(text, size) : value_nil();
}

PRINTF_LIKE(2, 3) static Value printed(Decoder *decoder, const char *format, ...) {
  enum { ROOM = 64 };
  char *text = allocate(decoder, ROOM, 1);
  if (text) {
    va_list args;
    va_start(args, format);
    vsnprintf(text, ROOM, format, args);
    va_end(args);
  }
  return value_string(text);
}

static Value decode_guid(Decoder *decoder, Cursor *at) {
  uint32_t first = cursor_u32(at);
  unsigned second = cursor_u16(at);
  unsigned third = cursor_u16(at);
  uint64_t rest = __builtin_bswap64(cursor_u64(at));
  return printed(decoder, "%08" PRIx32 "-%04x-%04x-%04" PRIx64 "-%012" PRIx64, first, second, third,
                 rest >> 48, rest & 0xffffffffffff);
}

/* The specification says SYSTEMTIME, but the runtime writes a FILETIME: 100 ns units since 1601. */
static Value decode_date(Decoder *decoder, Cursor *at) {
  const uint64_t per_second = 10000000;
  uint64_t units = cursor_u64(at);
  time_t seconds = (time_t)(units / per_second) - INT64_C(11644473600);
  struct tm date;
  char text[32];
  if (!gmtime_r(&seconds, &date) || !strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &date))
    return value_nil();
  return printed(decoder, "%s.%07" PRIu64 "Z", text, units % per_second);
}

/* System.Decimal: sign and scale, then a 96-bit integer with its high word first. */
static Value decode_decimal(Cursor *at) {
  uint32_t flags = cursor_u32(at);
  double number = cursor_u32(at) * 0x1p64;
  number += (double)cursor_u64(at);
  for (uint32_t scale = flags >> 16 & 0xff; scale > 0; scale--)
    number /= 10;
  return value_real(flags >> 31 ? -number : number);
}

static Value decode(Decoder *decoder, Cursor *at, const NetLayout *layout, uint64_t length);

/* Steps to the next member, keeping in `length` what a counted array after it needs. */
static Value decode_member(Decoder *decoder, Cursor *at, const NetLayout *member,
                           uint64_t *length) {
  cursor_skip(at, member->padding);
  Value value = decode(decoder, at, member, *length);
  if (value.kind == VALUE_INTEGER && member->holds_length)
    *length = (uint64_t)value.integer;
  return value;
}

static Value decode_object(Decoder *decoder, Cursor *at, const NetLayout *object) {
  Member *members = allocate(decoder, object->count, sizeof *members);
  uint64_t length = 0;
  for (uint32_t i = 0; i < object->count && !at->failed; i++) {
    Value value = decode_member(decoder, at, &object->inner[i], &length);
    if (members)
      members[i] = (Member){object->inner[i].name, value};
  }
  return members ? (Value){.kind = VALUE_RECORD, .size = object->count, .members = members}
                 : value_nil();
}

/* Arrays of code units are strings, which end at a NUL if they have one. */
static Value decode_items(Decoder *decoder, Cursor *at, const NetLayout *item, uint64_t count) {
  if (count > VALUE_LIMIT - decoder->values) {
    cursor_fail(at);
    return value_nil();
  }
  if (item->code == NET_UTF8_UNIT || item->code == NET_UTF16_UNIT) {
    Cursor units = cursor_slice(at, count * nettrace_fixed_size(item->code));
    Value text = item->code == NET_UTF16_UNIT
                     ? utf16_value(decoder, units)
                     : value_text((const char *)units.at, cursor_left(&units));
    return text.size ? value_text(text.text, strnlen(text.text, text.size)) : text;
  }
  Value *items = allocate(decoder, count, sizeof *items);
  for (uint64_t i = 0; i < count && !at->failed; i++) {
    Value value = decode(decoder, at, item, 0);
    if (items)
      items[i] = value;
  }
  return items ? (Value){.kind = VALUE_LIST, .size = (uint32_t)count, .items = items} : value_nil();
}

/* An array that fills `bytes`; the format allows only items of one size here. */
static Value decode_filling(Decoder *decoder, Cursor bytes, const NetLayout *item) {
  if (!decoder->building || bytes.failed)
    return value_nil();
  Cursor rest = bytes;
  decode(decoder, &rest, item, 0);
  size_t item_size = cursor_left(&bytes) - cursor_left(&rest);
  size_t count = rest.failed || item_size == 0 ? 0 : cursor_left(&bytes) / item_size;
  Value items = decode_items(decoder, &bytes, item, count);
  return bytes.failed ? value_nil() : items;
}

static Value decode_located(Decoder *decoder, Cursor *at, const NetLayout *array) {
  uint32_t place = cursor_u32(at);
  Cursor from = array->code == NET_RELATIVE_ARRAY ? *at : decoder->payload;
  cursor_skip(&from, place & 0xffff);
  return decode_filling(decoder, cursor_slice(&from, place >> 16), array->inner);
}

static Value decode_unchecked(Decoder *decoder, Cursor *at, const NetLayout *layout,
                              uint64_t length) {
  uint32_t size = nettrace_fixed_size(layout->code);
  switch (layout->code) {
  case NET_U8:
  case NET_U16:
  case NET_U32:
  case NET_U64:
    return value_integer((int64_t)cursor_unsigned(at, size));
  case NET_I8:
  case NET_I16:
  case NET_I32:
  case NET_I64:
    return value_integer(cursor_signed(at, size));
  case NET_VARUINT:
    return value_integer((int64_t)cursor_varint(at));
  case NET_VARINT: {
    uint64_t zigzag = cursor_varint(at);
    return value_integer((int64_t)(zigzag >> 1 ^ -(zigzag & 1)));
  }
  case NET_BOOLEAN8:
  case NET_BOOLEAN32:
    return value_boolean(cursor_unsigned(at, decoder->narrow_booleans ? 1 : size) != 0);
  case NET_F32:
    return value_real(cursor_f32(at));
  case NET_F64:
    return value_real(cursor_f64(at));
  case NET_DECIMAL:
    return decode_decimal(at);
  case NET_DATE:
    return decode_date(decoder, at);
  case NET_GUID:
    return decode_guid(decoder, at);
  case NET_STRING:
    return utf16_value(decoder, nettrace_utf16_text(at));
  case NET_UTF8_UNIT:
  case NET_UTF16_UNIT:
    return decode_items(decoder, at, layout, 1);
  case NET_OBJECT:
    return decode_object(decoder, at, layout);
  case NET_ARRAY:
    return decode_items(decoder, at, layout->inner, cursor_u16(at));
  case NET_FIXED_ARRAY:
    return decode_items(decoder, at, layout->inner, layout->count);
  case NET_COUNTED_ARRAY:
    return decode_items(decoder, at, layout->inner, length);
  case NET_TRAILING_ARRAY:
    return cursor_left(at) == 0
               ? value_nil()
               : decode_filling(decoder, cursor_slice(at, cursor_left(at)), layout->inner);
  case NET_RELATIVE_ARRAY:
  case NET_LOCATED_ARRAY:
    return decode_located(decoder, at, layout);
  case NET_SUM:
    return value_nil();
  default:
    cursor_fail(at);
    return value_nil();
  }
}

static Value decode(Decoder *decoder, Cursor *at, const NetLayout *layout, uint64_t length) {
  if (decoder->values == VALUE_LIMIT) {
    cursor_fail(at);
    return value_nil();
  }
  decoder->values++;
  Value value = decode_unchecked(decoder, at, layout, length);
  return at->failed ? value_nil() : value;
}

static Value sum_members(Decoder *decoder, const NetLayout *object, const char *prefix) {
  Cursor at = decoder->payload;
  uint64_t sum = 0;
  for (const NetLayout *member = object->inner; member < object->inner + object->count; member++) {
    Value value = decode(decoder, &at, member, 0);
    if (value.kind == VALUE_INTEGER && strncmp(member->name, prefix, strlen(prefix)) == 0)
      sum += (uint64_t)value.integer;
  }
  return value_integer((int64_t)sum);
}

/* Self-describing events write one byte for the boolean that their metadata says has four. */
static void choose_booleans(Decoder *decoder, const NetLayout *object) {
  for (int narrow = 0; narrow <= 1; narrow++) {
    Decoder trial = *decoder;
    Cursor at = trial.payload;
    trial.narrow_booleans = narrow;
    decode(&trial, &at, object, 0);
    if (!at.failed && cursor_left(&at) == 0) {
      decoder->narrow_booleans = narrow;
      return;
    }
  }
}

Value nettrace_read_field(const Event *event, const Field *field) {
  const NetLayout *object = event->schema->detail;
  const NetLayout *wanted = field->detail;
  Cursor at = cursor_over(event->payload, event->size, false);
  Decoder decoder = {.source = event->schema->source, .payload = at};
  if (wanted->code == NET_SUM)
    return sum_members(&decoder, object, wanted->summed);
  if (object->has_booleans)
    choose_booleans(&decoder, object);
  uint64_t length = 0;
  for (const NetLayout *member = object->inner; member < wanted && !at.failed; member++)
    decode_member(&decoder, &at, member, &length);
  decoder.building = true;
  return decode(&decoder, &at, wanted, length);
}

Value nettrace_field_symbol(const Event *event, const Field *field) {
  const NetLayout *member = field->detail;
  if (!member || !member->symbols)
    return value_nil();
  int64_t number = event_integer(event->schema->source->recording, event, field, -1);
  for (const char *name = member->symbols; *name; number--) {
    size_t length = strcspn(name, " ");
    if (number == 0)
      return value_text(name, length);
    name += length + (name[length] == ' ');
  }
  return value_nil();
}

static ValueKind kind_of(const NetLayout *layout) {
  NetCode code = layout->code;
  if (code == NET_OBJECT)
    return VALUE_RECORD;
  if (layout->inner)
    return layout->inner->code == NET_UTF8_UNIT || layout->inner->code == NET_UTF16_UNIT
               ? VALUE_TEXT
               : VALUE_LIST;
  if (code == NET_BOOLEAN8 || code == NET_BOOLEAN32)
    return VALUE_BOOLEAN;
  if (code >= NET_F32 && code <= NET_DECIMAL)
    return VALUE_REAL;
  if ((code >= NET_DATE && code <= NET_STRING) || code == NET_UTF8_UNIT || code == NET_UTF16_UNIT)
    return VALUE_TEXT;
  return code == NET_OPAQUE ? VALUE_NIL : VALUE_INTEGER;
}

Field *nettrace_fields(Arena *arena, const NetLayout *object) {
  Field *fields = arena_alloc(arena, object->count, sizeof *fields);
  uint32_t offset = 0;
  bool offset_known = true;
  for (uint32_t i = 0; fields && i < object->count; i++) {
    const NetLayout *member = &object->inner[i];
    uint32_t size = nettrace_fixed_size(member->code);
    fields[i] =
        (Field){member->name, kind_of(member), member->unit, FIELD_DECODED, offset, size, member};
    /* Signed and unsigned codes alternate. */
    if (offset_known && member->code >= NET_I8 && member->code <= NET_U64)
      fields[i].layout = (member->code - NET_I8) % 2 ? FIELD_UNSIGNED : FIELD_SIGNED;
    offset += size;
    offset_known &= (size > 0 && member->code != NET_BOOLEAN32) || member->code == NET_SUM;
  }
  return fields;
}
