#include "sources/text/log.h"

#include <string.h>

#include "base/thread.h"
#include "core/recording.h"

static void close_file(Log *log) {
  prefetch_stop(log->prefetch);
  log->prefetch = NULL;
  log->has_started = false;
  lines_close(log->lines);
  if (log->reader && log->reader != log->source->reader)
    reader_close(log->reader);
  log->lines = NULL;
  log->reader = NULL;
  log_drop(log, log->ahead.count - log->ahead_taken);
}

bool log_open(Log *log, Source *source, const char *path) {
  Error *error = &source->recording->error;
  log->source = source;
  close_file(log);
  log->name = path ? path : source->path;
  log->reader = path ? reader_open(path, path, error) : source->reader;
  if (!log->reader)
    return false;
  if (source->recording->follow)
    reader_follow(log->reader);
  struct stat own, named;
  log->is_file = fstat(reader_descriptor(log->reader), &own) == 0 && S_ISREG(own.st_mode) &&
                 (path || (stat(source->path, &named) == 0 && rotation_same_file(&own, &named)));
  log->lines = lines_open(log->reader, error);
  return log->lines != NULL;
}

void log_close(Log *log) {
  close_file(log);
  array_free(&log->files);
  array_free(&log->ahead);
  arena_free(&log->paths);
  arena_free(&log->ahead_texts);
}

bool log_is_growing(const Log *log) {
  return log->source->recording->follow && log->files_taken == log->files.count;
}

LineStep log_peek(Log *log, size_t index, Line *line) {
  if (log->ahead_taken + index < log->ahead.count) {
    *line = log->ahead.items[log->ahead_taken + index];
    return LINE_READ;
  }
  if (log->ahead_size >= SOURCE_HEAD_SIZE)
    return LINE_END;
  LineStep step = lines_next(log->lines, log_is_growing(log), line);
  if (step != LINE_READ)
    return step;
  if (log->ahead.count == 0)
    arena_reset(&log->ahead_texts);
  const char *copy =
      arena_copy(&log->ahead_texts, line->text - line->prefix, line->prefix + line->size);
  line->text = copy ? copy + line->prefix : NULL;
  if (!copy || !array_push(&log->ahead, *line)) {
    source_no_memory(log->source);
    return LINE_FAILED;
  }
  log->ahead_size += line->size + 1;
  return LINE_READ;
}

void log_drop(Log *log, size_t count) {
  for (; count > 0; count--)
    log->ahead_size -= log->ahead.items[log->ahead_taken++].size + 1;
  if (log->ahead_taken == log->ahead.count)
    log->ahead_taken = log->ahead.count = 0;
}

static bool is_worth_a_thread(const Log *log) {
  enum { LEAST_SIZE = 1 << 20 };
  const Recording *recording = log->source->recording;
  uint64_t done, total;
  reader_progress(log->reader, &done, &total);
  return log->may_prefetch && recording->may_use_threads && !recording->follow &&
         thread_is_worthwhile(total, LEAST_SIZE);
}

static LineStep read_line(Log *log, const Keywords *wanted, Line *line, Found *found) {
  if (!log->has_started && is_worth_a_thread(log))
    log->prefetch = prefetch_start(log->source->recording, log->lines, wanted);
  log->has_started = true;
  if (log->prefetch)
    return prefetch_next(log->prefetch, line, found);
  if (wanted)
    *found = lines_skip(log->lines, wanted);
  return lines_next(log->lines, log_is_growing(log), line);
}

LineStep log_next(Log *log, const Keywords *wanted, Line *line, Found *found) {
  if (log->ahead.count == 0)
    return read_line(log, wanted, line, found);
  *line = log->ahead.items[log->ahead_taken];
  log_drop(log, 1);
  return LINE_READ;
}

static int by_age(const void *left, const void *right) {
  const RotatedFile *a = left, *b = right;
  if ((a->number < 0) != (b->number < 0))
    return a->number < 0 ? 1 : -1;
  return rotation_written_after(&a->status, &b->status) -
         rotation_written_after(&b->status, &a->status);
}

static bool is_compressed(const char *path) {
  const char *ending = strrchr(path, '.');
  return ending && (strcmp(ending, ".gz") == 0 || strcmp(ending, ".zst") == 0);
}

/* Lists the files that took over from the open one; several, if the log rotates fast. */
static bool find_successors(Log *log, const struct stat *own) {
  RotatedFiles *files = &log->files;
  files->count = log->files_taken = 0;
  Arena paths = {0};
  bool done = rotation_list(log->source->path, &paths, files);
  size_t kept = 0;
  bool has_moved_on = false;
  for (size_t index = 0; done && index < files->count; index++) {
    RotatedFile file = files->items[index];
    if (rotation_same_file(&file.status, own) || is_compressed(file.path) ||
        (file.number >= 0 && !rotation_written_after(&file.status, own)))
      continue;
    /* Until the program writes to the new file, it may still be writing to the old one. */
    has_moved_on |= file.status.st_size > 0;
    file.path = intern_string(&log->source->recording->strings, file.path);
    done = file.path != NULL;
    files->items[kept++] = file;
  }
  files->count = done && has_moved_on ? kept : 0;
  if (files->count > 1)
    qsort(files->items, files->count, sizeof *files->items, by_age);
  arena_free(&paths);
  return done || source_no_memory(log->source);
}

static LineStep notice_rotation(Log *log) {
  struct stat own, named;
  uint64_t done, total;
  if (!log->is_file || fstat(reader_descriptor(log->reader), &own) != 0)
    return LINE_END;
  reader_progress(log->reader, &done, &total);
  if (stat(log->name, &named) == 0 && rotation_same_file(&own, &named) &&
      (uint64_t)own.st_size < done)
    return log_open(log, log->source, log->name) ? LINE_READ : LINE_FAILED; /* emptied in place */
  if (stat(log->source->path, &named) == 0 && rotation_same_file(&own, &named))
    return LINE_END;
  if (!find_successors(log, &own))
    return LINE_FAILED;
  /* The caller reads on, to the true end of the old file. */
  return log->files.count > 0 ? LINE_READ : LINE_END;
}

LineStep log_next_file(Log *log) {
  if (log_is_growing(log))
    return notice_rotation(log);
  if (log->reader != log->source->reader && reader_was_cut(log->reader)) {
    log->source->truncated = true;
    source_warn(log->source, "%s ends inside its compressed data", log->name);
  }
  if (log->files_taken == log->files.count)
    return LINE_END;
  const char *path = log->files.items[log->files_taken++].path;
  return log_open(log, log->source, path) ? LINE_READ : LINE_FAILED;
}
