/* The lines of one log: through its rotated files and, while it is followed, into those to come. */
#pragma once

#include "core/source.h"
#include "sources/text/lines.h"
#include "sources/text/prefetch.h"
#include "sources/text/rotation.h"

typedef struct Log {
  Source *source;
  const char *name; /* what messages call the file being read */
  Reader *reader;
  LineReader *lines;
  bool is_file; /* that has a name, and not a pipe or standard input */

  bool may_prefetch; /* log_next always gets the same keywords, and nobody reads prefixes */
  bool has_started;
  Prefetch *prefetch;

  RotatedFiles files; /* to be read after this one */
  size_t files_taken;
  Arena paths;

  ARRAY(Line) ahead; /* looked at, and not yet taken */
  size_t ahead_taken;
  size_t ahead_size;
  Arena ahead_texts;
} Log;

/* Starts on a file, or for NULL on the source's own. These fail with the recording's error set. */
bool log_open(Log *log, Source *source, const char *path);
void log_close(Log *log);

/* Looks at a line of the current file without taking it; `index` counts on from 0. It gives
 * LINE_END once SOURCE_HEAD_SIZE bytes are waiting. */
LineStep log_peek(Log *log, size_t index, Line *line);
/* Drops the first lines of those that were looked at. */
void log_drop(Log *log, size_t count);

/* Unless `wanted` is NULL, it may pass over lines and set *found, as lines_skip does. */
LineStep log_next(Log *log, const Keywords *wanted, Line *line, Found *found);
/* After LINE_END: goes on to the next file, if there is one. */
LineStep log_next_file(Log *log);
/* Whether more may come after LINE_END. */
bool log_is_growing(const Log *log);
