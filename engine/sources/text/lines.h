/* Lines of a log as its program wrote them, whatever happened to them on the way: UTF-16, a BOM,
 * CRLF, colour codes, and the prefixes and wrappers of log collectors are undone. */
#pragma once

#include "base/error.h"
#include "io/reader.h"
#include "sources/text/keywords.h"
#include "sources/text/scan.h"

/* Longer lines are cut here and marked. */
enum { LINE_LIMIT = 1 << 20 };

typedef struct Line {
  const char *text; /* without its ending or a NUL; valid until the next call */
  size_t size;
  size_t prefix;    /* how many bytes before `text` were taken for a collector's prefix */
  uint64_t number;  /* in the file, from 1 */
  uint64_t sender;  /* a hash of the container or process that a prefix names, or 0 */
  uint32_t field;   /* a hash of the key or column of an export that it was taken from, or 0 */
  bool continues;   /* it is from the same string or cell of an export as the line before */
  bool is_wrapping; /* it is a line of an export, as the file has it */
  bool unfinished;  /* the file ends before the line does */
  bool overlong;
} Line;

typedef enum LineStep {
  LINE_READ,
  LINE_END,    /* for now: a later call tries again */
  LINE_FAILED, /* the error is set */
} LineStep;

typedef struct LineReader LineReader;

/* Reads from `reader`, which stays the caller's and gets the errors. `number` lines come
 * before its position. NULL with the error set. */
LineReader *lines_open(Reader *reader, uint64_t number);
void lines_close(LineReader *lines);

/* While the file is `growing`, a last line without an ending is held back. */
LineStep lines_next(LineReader *lines, bool growing, Line *line);

/* After lines_next: the bytes that were cut off an overlong line. The rest of such a line comes as
 * empty lines, each with its own overflow. Sets whether more of it follows. */
Text lines_overflow(const LineReader *lines, bool *goes_on);

/* Whole lines as the file has them, each with its newline. */
typedef struct LineBlock {
  Text text;
  uint64_t first; /* the number of the first */
  uint64_t count;
} LineBlock;

/* Passes quickly over lines that hold none of the keywords, though not always over all of them. The
 * keywords must include WRAPPER_MARKS. Returns what it found in the next line, if anything. Unless
 * `skipped` is NULL, it is set to those lines. */
Found lines_skip(LineReader *lines, const Keywords *keywords, LineBlock *skipped);
/* Takes the first line off a block that is not empty, as lines_next would have given it. */
Line line_block_take(LineBlock *block);

/* Takes the prefixes of collectors off a line. */
void line_remove_prefixes(Line *line);

/* The number of lines given so far, and of the bytes that were read beyond them. */
uint64_t lines_count(const LineReader *lines);
size_t lines_unread(const LineReader *lines);

/* The line as a format sees it. */
static inline Line line_as_seen(Line line, bool with_prefix) {
  if (with_prefix) {
    line.text -= line.prefix;
    line.size += line.prefix;
    line.prefix = 0;
  }
  return line;
}

/* Whether the first bytes of a file could be text. */
bool lines_look_like_text(const uint8_t *head, size_t size);
