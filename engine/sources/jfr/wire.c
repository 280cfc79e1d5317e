#include "sources/jfr/wire.h"

#include "base/utf8.h"

void jfr_skip_string(Cursor *cursor) {
  switch (cursor_u8(cursor)) {
  case JFR_STRING_NULL:
  case JFR_STRING_EMPTY:
    break;
  case JFR_STRING_POOLED:
    jfr_varint(cursor);
    break;
  case JFR_STRING_UTF8:
  case JFR_STRING_LATIN1:
    cursor_skip(cursor, jfr_varint(cursor));
    break;
  case JFR_STRING_UTF16:
    for (size_t units = jfr_count(cursor); units; units--)
      jfr_varint(cursor);
    break;
  default:
    cursor_fail(cursor);
  }
}

/* HotSpot's own strings are modified UTF-8: NUL takes two bytes, and each surrogate three. */
static uint32_t next_utf8(Cursor *cursor) {
  uint8_t lead = cursor_u8(cursor);
  if (lead < 0x80)
    return lead;
  if (lead < 0xc0 || lead > 0xf4)
    return UTF8_REPLACEMENT;
  unsigned more = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  uint32_t code_point = lead & (0x3fu >> more);
  for (; more; more--) {
    if (!cursor_left(cursor) || (*cursor->at & 0xc0) != 0x80)
      return UTF8_REPLACEMENT;
    code_point = code_point << 6 | (cursor_u8(cursor) & 0x3f);
  }
  return code_point > 0x10ffff ? UTF8_REPLACEMENT : code_point;
}

static uint32_t next_unit(Cursor *cursor, JfrStringTag tag) {
  if (tag == JFR_STRING_UTF8)
    return next_utf8(cursor);
  return tag == JFR_STRING_UTF16 ? (uint16_t)jfr_varint(cursor) : cursor_u8(cursor);
}

static bool transcode(Cursor units, JfrStringTag tag, Arena *arena, Value *text) {
  char *out = arena_alloc(arena, cursor_left(&units) + 1, 3);
  if (!out)
    return false;
  size_t size = 0;
  while (cursor_left(&units)) {
    uint32_t code_point = next_unit(&units, tag);
    if (code_point >= 0xd800) {
      Cursor after = units;
      uint32_t low = next_unit(&after, tag);
      if (utf16_is_pair(code_point, low)) {
        code_point = utf16_join(code_point, low);
        units = after;
      }
    }
    size += utf8_encode(code_point, out + size);
  }
  *text = value_text(out, size);
  return true;
}

static bool is_ascii(Cursor units) {
  uint64_t bits = 0;
  while (cursor_left(&units) >= sizeof bits)
    bits |= cursor_u64(&units);
  while (cursor_left(&units))
    bits |= cursor_u8(&units);
  return !(bits & UINT64_C(0x8080808080808080));
}

bool jfr_take_ascii(Cursor *cursor, Value *text) {
  Cursor rest = *cursor;
  uint8_t tag = cursor_u8(&rest);
  if (tag != JFR_STRING_UTF8 && tag != JFR_STRING_LATIN1)
    return false;
  Cursor units = cursor_slice(&rest, jfr_varint(&rest));
  if (rest.failed || !is_ascii(units))
    return false;
  *text = value_text((const char *)units.at, cursor_left(&units));
  cursor->at = rest.at;
  return true;
}

bool jfr_read_string(Cursor *cursor, Arena *arena, Value *text) {
  Cursor units = *cursor;
  jfr_skip_string(cursor);
  units.end = cursor->at;
  JfrStringTag tag = cursor_u8(&units);
  jfr_varint(&units);
  if (cursor->failed || tag == JFR_STRING_NULL || tag == JFR_STRING_POOLED)
    *text = value_nil();
  else if (is_ascii(units))
    *text = value_text((const char *)units.at, cursor_left(&units));
  else
    return transcode(units, tag, arena, text);
  return true;
}
