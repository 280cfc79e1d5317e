/* The lines of one file of a log: taken out of an export, and turned round if they are newest
 * first. The first of them can be looked at before they are taken, to find out which of these is
 * needed. */
#pragma once

#include "sources/text/export.h"
#include "sources/text/reversal.h"

/* What was found out about a file. */
typedef struct FileForm {
  uint32_t field; /* that has the log's lines, if the file is an export; else 0 */
  bool is_reversed;
} FileForm;

typedef struct LogFile {
  Reader *reader; /* the caller's; it gets the errors */
  bool is_growing;
  FileForm form;
  bool has_form;
  LineReader *lines;
  Export *export;
  Reversal *reversal;

  ARRAY(Line) head; /* looked at, and not yet taken */
  size_t head_taken;
  size_t head_size;
  Arena head_texts;
} LogFile;

/* `number` lines come before the reader's position. Until the form is set, the file gives both the
 * lines of an export and those inside them. */
bool log_file_open(LogFile *file, Reader *reader, uint64_t number);
void log_file_close(LogFile *file);

/* Says which field of an export has the log, or with 0 that the file is no export. Lines of other
 * fields still come, but no longer those that wrap them. */
void log_file_set_field(LogFile *file, uint32_t field);
/* Reads the whole file, and from then on gives its lines last first. */
bool log_file_reverse(LogFile *file);

/* Looks at a line without taking it; `index` counts on from 0. It reads no more lines once `limit`
 * bytes are waiting, and gives LINE_END. */
LineStep log_file_peek(LogFile *file, size_t index, size_t limit, Line *line);
/* Drops the first lines of those that were looked at. */
void log_file_drop(LogFile *file, size_t count);

/* As lines_skip and lines_next. */
Found log_file_skip(LogFile *file, const Keywords *keywords, LineBlock *skipped);
LineStep log_file_next(LogFile *file, Line *line);

/* Whether a line is from another field of an export than the one that has the log. */
static inline bool log_file_is_aside(const LogFile *file, const Line *line) {
  return line->field && line->field != file->form.field;
}
