#include "sources/text/log.h"

#include <inttypes.h>

#include "base/thread.h"
#include "io/archive.h"
#include "sources/text/follow.h"

static void close_file(Log *log) {
  prefetch_stop(log->prefetch);
  log->prefetch = NULL;
  log_file_close(&log->file);
  if (log->reader && log->reader != log->source->reader)
    reader_close(log->reader);
  log->reader = NULL;
}

static bool start_file(Log *log, Reader *reader, const char *name, uint64_t number) {
  close_file(log);
  log->reader = reader;
  log->name = name;
  if (!reader)
    return false;
  struct stat own, named;
  log->is_file = fstat(reader_descriptor(reader), &own) == 0 && S_ISREG(own.st_mode) &&
                 (reader != log->source->reader ||
                  (stat(log->source->file, &named) == 0 && rotation_same_file(&own, &named)));
  log->file.is_growing = log_is_growing(log);
  if (log->file.is_growing && log->is_file)
    reader_follow_log(reader);
  repeats_start_file(&log->sequence.repeats);
  return log_file_open(&log->file, reader, number);
}

static Reader *open_reader(const Source *source, const RotatedFile *file) {
  Reader *reader = reader_open(file->path, file->name, &source->recording->error);
  if (reader && source->recording->follow)
    reader_follow(reader);
  return reader && file->is_packed && archive_is_next(reader) ? archive_join(reader) : reader;
}

bool log_open(Log *log, Source *source, const RotatedFile *file) {
  log->source = source;
  if (!file)
    return start_file(log, source->reader, source->path, 0);
  return start_file(log, open_reader(source, file), file->name, 0);
}

bool log_switch(Log *log, Reader *reader, const char *name, uint64_t number, FileForm form) {
  if (!start_file(log, reader, name, number))
    return false;
  log_file_set_field(&log->file, form.field);
  return !form.is_reversed || log_file_reverse(&log->file);
}

void log_close(Log *log) {
  close_file(log);
  sequence_free(&log->sequence);
  array_free(&log->files);
}

bool log_is_growing(const Log *log) {
  return log->source->recording->follow && log->files_taken == log->files.count;
}

bool log_has_ended(const Log *log) {
  return !log->source->recording->follow && log->files_taken == log->files.count &&
         !reader_was_emptied(log->reader);
}

/* What an emptied file leaves of its last line is in the copy too. */
static void check_growth(Log *log) {
  if (log->file.is_growing && !reader_was_emptied(log->reader))
    log->file.is_growing = log_is_growing(log);
}

LineStep log_peek(Log *log, size_t index, Line *line) {
  return log_file_peek(&log->file, index, SOURCE_HEAD_SIZE, line);
}

static bool is_worth_a_thread(const Log *log) {
  enum { LEAST_SIZE = 1 << 20 };
  const Recording *recording = log->source->recording;
  uint64_t done, total;
  reader_progress(log->reader, &done, &total);
  return recording->may_use_threads && !recording->follow &&
         thread_is_worthwhile(total, LEAST_SIZE);
}

/* A format without stamps that may ask for any line gains nothing from batches. */
static LineStep read_directly(Log *log, bool wants_any, Line *line, Found *found) {
  const Selection *selection = &log->sequence.selection;
  LineStep step;
  do {
    if (!wants_any)
      *found = log_file_skip(&log->file, selection->keywords, NULL);
    step = log_file_next(&log->file, line);
  } while (step == LINE_READ && log_file_is_aside(&log->file, line));
  if (step == LINE_READ)
    *line = line_as_seen(*line, selection->with_prefix);
  return step;
}

LineStep log_next(Log *log, bool wants_any, Line *line, Found *found) {
  const Selection *selection = &log->sequence.selection;
  check_growth(log);
  if (!selection->single_lines && !selection->stamp)
    return read_directly(log, wants_any, line, found);
  if (!log->prefetch)
    log->prefetch =
        prefetch_start(log->source->recording, &log->sequence, &log->file, is_worth_a_thread(log));
  return log->prefetch ? prefetch_next(log->prefetch, wants_any, line, found) : LINE_FAILED;
}

enum { WARNED_REPEATED = 1, WARNED_MOVED = 2, WARNED_MISPLACED = 4, WARNED_DAMAGED = 8 };

/* A followed log would otherwise give the same warning with other figures each time it is read. */
static bool may_warn(Log *log, unsigned warning) {
  bool is_new = !(log->warned & warning);
  if (log_is_growing(log))
    log->warned |= warning;
  return is_new;
}

static void report_lines(Log *log, Irregular *lines, unsigned warning, const char *what) {
  if (lines->count > 0 && may_warn(log, warning))
    recording_warn(log->source->recording, "%s: %s (%" PRIu64 " line%s, from line %" PRIu64 ")",
                   log->name, what, lines->count, lines->count == 1 ? "" : "s", lines->first);
  lines->count = 0;
}

static void report_export(Log *log) {
  Source *source = log->source;
  uint64_t damaged = export_damaged_line(log->file.export);
  if (damaged && may_warn(log, WARNED_DAMAGED)) {
    source->lost++;
    recording_warn(source->recording,
                   "%s: the export is not valid JSON or CSV at line %" PRIu64
                   ", and records there may be left out",
                   log->name, damaged);
  }
  if (export_is_midway(log->file.export) && !log_is_growing(log) && !source->recording->stopped) {
    source->truncated = true;
    recording_warn(source->recording, "%s: the export is cut short", log->name);
  }
}

static void report_file(Log *log) {
  Sequence *sequence = &log->sequence;
  log->source->lost += sequence->misplaced.count;
  report_lines(log, &sequence->repeated, WARNED_REPEATED,
               "lines that repeat earlier ones count once");
  report_lines(log, &sequence->moved, WARNED_MOVED,
               "lines that were out of order are read in the order of their stamps");
  report_lines(log, &sequence->misplaced, WARNED_MISPLACED,
               "lines are too far out of order to be put right, so shares and rates may be wrong; "
               "sort them by time, or give the parts as rotated files");
  if (log->file.form.is_reversed)
    recording_warn(log->source->recording, "%s: is newest first, and is read from its end",
                   log->name);
  if (log->file.form.field)
    report_export(log);
  if (log->reader != log->source->reader && reader_was_cut(log->reader) && !log_is_growing(log)) {
    log->source->truncated = true;
    source_warn(log->source, "%s ends inside its compressed data", log->name);
  }
}

LineStep log_next_file(Log *log) {
  report_file(log);
  if (reader_was_emptied(log->reader))
    return follow_emptied(log) ? LINE_READ : LINE_FAILED;
  if (log_is_growing(log))
    return follow_renamed(log);
  if (log->files_taken == log->files.count)
    return LINE_END;
  const RotatedFile *file = &log->files.items[log->files_taken++];
  return log_switch(log, open_reader(log->source, file), file->name, 0, file->form) ? LINE_READ
                                                                                    : LINE_FAILED;
}
