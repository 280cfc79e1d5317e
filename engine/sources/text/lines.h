/* Lines of a log as its program wrote them, whatever happened to them on the way: UTF-16, a BOM,
 * CRLF, colour codes, and the prefixes and wrappers of log collectors are undone. */
#pragma once

#include "base/error.h"
#include "io/reader.h"
#include "sources/text/keywords.h"

/* Longer lines are cut here and marked. */
enum { LINE_LIMIT = 1 << 20 };

typedef struct Line {
  const char *text; /* without its ending or a NUL; valid until the next call */
  size_t size;
  size_t prefix;   /* how many bytes before `text` were taken for a collector's prefix */
  uint64_t number; /* in the file, from 1 */
  uint64_t sender; /* a hash of the container or process that a prefix names, or 0 */
  bool unfinished; /* the file ends before the line does */
  bool overlong;
} Line;

typedef enum LineStep {
  LINE_READ,
  LINE_END,    /* for now: a later call tries again */
  LINE_FAILED, /* the error is set */
} LineStep;

typedef struct LineReader LineReader;

/* Reads from `reader`, which stays the caller's. NULL with the error set. */
LineReader *lines_open(Reader *reader, Error *error);
void lines_close(LineReader *lines);
/* Changes where its failures and its reader's go. */
void lines_report_to(LineReader *lines, Error *error);

/* While the file is `growing`, a last line without an ending is held back. */
LineStep lines_next(LineReader *lines, bool growing, Line *line);

/* Passes quickly over lines that hold none of the keywords, though not always over all of them. The
 * keywords must include WRAPPER_MARKS. Returns what it found in the next line, if anything. */
Found lines_skip(LineReader *lines, const Keywords *keywords);

/* Whether the first bytes of a file could be text. */
bool lines_look_like_text(const uint8_t *head, size_t size);
