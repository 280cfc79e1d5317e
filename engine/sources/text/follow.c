#include "sources/text/follow.h"

static int by_age(const void *left, const void *right) {
  const RotatedFile *a = left, *b = right;
  if ((a->number < 0) != (b->number < 0))
    return a->number < 0 ? 1 : -1;
  return rotation_written_after(&a->status, &b->status) -
         rotation_written_after(&b->status, &a->status);
}

/* Lists the log's files, oldest first. Those to come have the form of the current one. */
static bool list_files(Log *log) {
  RotatedFiles *files = &log->files;
  files->count = 0;
  log->files_taken = 0;
  DirectoryCache cache = {0};
  bool listed = rotation_list(log->source, &cache, files);
  directory_cache_free(&cache);
  for (size_t index = 0; index < files->count; index++)
    files->items[index].form.field = log->file.form.field;
  if (files->count > 1)
    qsort(files->items, files->count, sizeof *files->items, by_age);
  return listed || source_no_memory(log->source);
}

/* Keeps the file being written, and those that were written after `last`. */
static void keep_successors(RotatedFiles *files, const struct stat *last, bool may_be_packed) {
  size_t kept = 0;
  for (size_t index = 0; index < files->count; index++) {
    const RotatedFile *file = &files->items[index];
    if (!rotation_same_file(&file->status, last) && (may_be_packed || !file->is_packed) &&
        (file->number < 0 || rotation_written_after(&file->status, last)))
      files->items[kept++] = *file;
  }
  files->count = kept;
}

static bool is_being_written(const RotatedFiles *files, const struct stat *status) {
  for (size_t index = 0; index < files->count; index++)
    if (files->items[index].number < 0 && rotation_same_file(&files->items[index].status, status))
      return true;
  return false;
}

LineStep follow_renamed(Log *log) {
  struct stat own, named;
  if (!log->is_file || fstat(reader_descriptor(log->reader), &own) != 0 ||
      (stat(log->source->file, &named) == 0 && rotation_same_file(&own, &named)))
    return LINE_END;
  if (!list_files(log))
    return LINE_FAILED;
  /* Nothing follows the current file, even if a rotated one was touched later. */
  if (is_being_written(&log->files, &own))
    log->files.count = 0;
  /* A packed file that is newer is most likely this very one. */
  keep_successors(&log->files, &own, false);
  /* Until the program writes to the new file, it may still be writing to the old one. */
  for (size_t index = 0; index < log->files.count; index++)
    if (log->files.items[index].status.st_size > 0)
      return LINE_READ;
  log->files.count = 0;
  return LINE_END;
}

/* A copy that is being packed or removed just now is no failure. */
static Reader *open_copy(Log *log, const RotatedFile *file) {
  Error ignored = {0};
  Reader *copy = reader_open(file->path, file->name, &ignored);
  if (!copy || !reader_resume(copy, log->reader, lines_unread(log->file.lines))) {
    reader_close(copy);
    return NULL;
  }
  reader_report_to(copy, &log->source->recording->error);
  return copy;
}

/* The newest few are tried, and those that are not packed first, since they are surely whole. */
static Reader *find_copy(Log *log, RotatedFile *found) {
  enum { TRIED = 8 };
  const RotatedFiles *files = &log->files;
  for (int is_packed = 0; is_packed <= 1; is_packed++)
    for (size_t age = 1; age <= files->count && age <= TRIED; age++) {
      *found = files->items[files->count - age];
      Reader *copy =
          found->number >= 0 && found->is_packed == is_packed ? open_copy(log, found) : NULL;
      if (copy)
        return copy;
    }
  return NULL;
}

bool follow_emptied(Log *log) {
  Source *source = log->source;
  FileForm form = log->file.form;
  if (!list_files(log))
    return false;
  RotatedFile file;
  Reader *copy = find_copy(log, &file);
  if (copy) {
    keep_successors(&log->files, &file.status, true);
    return log_switch(log, copy, file.name, lines_count(log->file.lines), form);
  }
  /* Where collections are numbered, the format counts those that are really missing. */
  if (!reorder_has_numbers(&log->sequence.reorder)) {
    source->lost++;
    source_warn(source, "was emptied while it was followed, and no copy beside it has the lines "
                        "that were written last; some may be missing");
  }
  log->files.count = 0;
  Reader *anew =
      reader_open_descriptor(reader_descriptor(log->reader), log->name, &source->recording->error);
  return log_switch(log, anew, log->name, 0, form);
}
