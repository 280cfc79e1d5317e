/* The lines of one log: through its rotated files and, while it is followed, into those to come.
 *
 *   reader → lines → export → reversal    (log_file.h, for each file)
 *          → batch → repeats, reorder     (sequence.h, across files)
 *          → prefetch → the format        (parsing.h) */
#pragma once

#include "base/thread.h"
#include "sources/text/prefetch.h"
#include "sources/text/rotation.h"

typedef struct Log {
  Source *source;
  const char *name; /* what messages call the file being read */
  Reader *reader;
  bool is_file; /* that has a name, and not a pipe or standard input */

  /* A second thread may have these two. */
  CacheGap gap_before;
  LogFile file;
  Sequence sequence; /* its selection must be set before log_next */
  CacheGap gap_after;

  Prefetch *prefetch;
  unsigned warned; /* a bit for each warning that a followed log has had */

  RotatedFiles files; /* to be read after this one */
  size_t files_taken;
} Log;

/* Starts on a file, or for NULL on the source's own, without knowing its form. These fail with the
 * recording's error set. */
bool log_open(Log *log, Source *source, const RotatedFile *file);
/* Goes on in `reader`, which it takes over, after `number` lines of a file of that form. */
bool log_switch(Log *log, Reader *reader, const char *name, uint64_t number, FileForm form);
void log_close(Log *log);

/* Looks at the head of the current file, as log_file_peek does. */
LineStep log_peek(Log *log, size_t index, Line *line);

/* Gives the next line that holds a keyword, or with `wants_any` the very next. Other lines may come
 * too. It sets *found as far as that is known. */
LineStep log_next(Log *log, bool wants_any, Line *line, Found *found);
/* After LINE_END: goes on to the next file, if there is one. */
LineStep log_next_file(Log *log);
/* Whether more may be written to the current file. */
bool log_is_growing(const Log *log);
/* After LINE_END: whether nothing more can come. */
bool log_has_ended(const Log *log);
