/* Finds where JSON values begin and end without decoding them, so that a file of any length can be
 * streamed, a cut one read, and an event that nobody wants skipped. A cursor that fails at its end
 * ran out of text; one that fails with `broken` set met something that is not JSON. */
#pragma once

#include "base/cursor.h"

typedef struct JsonText {
  const char *text; /* NULL: absent */
  size_t size;
} JsonText;

typedef struct JsonScan {
  Cursor cursor;
  bool broken;
} JsonScan;

static inline JsonScan scan_over(const void *data, size_t size) {
  return (JsonScan){cursor_over(data, size, false), false};
}

static inline void scan_reject(JsonScan *scan) {
  scan->broken |= !scan->cursor.failed;
  cursor_fail(&scan->cursor);
}

/* The next byte that is not white space, which stays unread; 0 and failure at the end. */
static inline uint8_t scan_peek(JsonScan *scan) {
  Cursor *cursor = &scan->cursor;
  for (; cursor->at < cursor->end; cursor->at++) {
    uint8_t byte = *cursor->at;
    if (byte > ' ' || (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t'))
      return byte;
  }
  cursor_fail(cursor);
  return 0;
}

/* Steps over `byte` if it comes next. */
static inline bool scan_accept(JsonScan *scan, uint8_t byte) {
  return scan_peek(scan) == byte && cursor_skip(&scan->cursor, 1);
}

static inline void scan_expect(JsonScan *scan, uint8_t byte) {
  if (!scan_accept(scan, byte))
    scan_reject(scan);
}

/* Steps over a value and returns its text, quotes and brackets included. */
JsonText scan_value(JsonScan *scan);
/* Inside an object: steps over the next key and its colon, and gives the key without its quotes.
 * False after the closing brace, or on failure. */
bool scan_key(JsonScan *scan, JsonText *key);

static inline bool text_is(JsonText text, const char *word) {
  return text.size == strlen(word) && memcmp(text.text, word, text.size) == 0;
}
