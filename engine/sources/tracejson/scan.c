#include "sources/tracejson/scan.h"

/* From just after the opening quote. */
static inline void skip_string(Cursor *cursor) {
  for (const uint8_t *at = cursor->at, *end = cursor->end; at < end; at++) {
    if (*at == '"') {
      cursor->at = at + 1;
      return;
    }
    if (*at == '\\' && ++at == end)
      break;
  }
  cursor_fail(cursor);
}

/* From just after the opening bracket. What lies inside is checked when it is decoded. */
static void skip_nested(Cursor *cursor) {
  for (size_t depth = 1; depth && !cursor->failed;) {
    uint8_t byte = cursor_u8(cursor);
    if (byte == '"')
      skip_string(cursor);
    else if (byte == '{' || byte == '[')
      depth++;
    else if (byte == '}' || byte == ']')
      depth--;
  }
}

static inline bool is_in_scalar(uint8_t byte) {
  return (byte >= '0' && byte <= '9') || ((byte | ' ') >= 'a' && (byte | ' ') <= 'z') ||
         byte == '.' || byte == '-' || byte == '+';
}

static void skip_scalar(Cursor *cursor) {
  const uint8_t *at = cursor->at;
  while (at < cursor->end && is_in_scalar(*at))
    at++;
  cursor->at = at;
  if (at == cursor->end)
    cursor_fail(cursor);
}

JsonText scan_value(JsonScan *scan) {
  Cursor *cursor = &scan->cursor;
  uint8_t first = scan_peek(scan);
  const uint8_t *start = cursor->at;
  cursor_skip(cursor, 1);
  if (first == '"')
    skip_string(cursor);
  else if (first == '{' || first == '[')
    skip_nested(cursor);
  else if (is_in_scalar(first))
    skip_scalar(cursor);
  else
    scan_reject(scan);
  return cursor->failed ? (JsonText){0}
                        : (JsonText){(const char *)start, (size_t)(cursor->at - start)};
}

bool scan_key(JsonScan *scan, JsonText *key) {
  scan_accept(scan, ',');
  if (scan_accept(scan, '}'))
    return false;
  scan_expect(scan, '"');
  const uint8_t *start = scan->cursor.at;
  skip_string(&scan->cursor);
  *key = (JsonText){(const char *)start, (size_t)(scan->cursor.at - start) - 1};
  scan_expect(scan, ':');
  return !scan->cursor.failed;
}
