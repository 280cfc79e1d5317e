#include "sources/text/log_file.h"

bool log_file_open(LogFile *file, Reader *reader, uint64_t number) {
  file->reader = reader;
  file->lines = lines_open(reader, number);
  file->export = file->lines ? export_open(file->lines, reader) : NULL;
  return file->export != NULL;
}

void log_file_close(LogFile *file) {
  reversal_close(file->reversal);
  export_close(file->export);
  lines_close(file->lines);
  array_free(&file->head);
  arena_free(&file->head_texts);
  *file = (LogFile){0};
}

static bool belongs(const LogFile *file, const Line *line) {
  return !file->has_form || (file->form.field ? !line->is_wrapping : !line->field);
}

static bool reads_export(const LogFile *file) {
  return !file->has_form || file->form.field || export_has_more(file->export);
}

static LineStep read_line(LogFile *file, Line *line) {
  if (file->reversal)
    return reversal_next(file->reversal, line);
  while (reads_export(file)) {
    LineStep step = export_next(file->export, file->is_growing, line);
    if (step != LINE_READ || belongs(file, line))
      return step;
  }
  return lines_next(file->lines, file->is_growing, line);
}

void log_file_set_field(LogFile *file, uint32_t field) {
  file->form.field = field;
  file->has_form = true;
  size_t kept = file->head_taken;
  for (size_t index = kept; index < file->head.count; index++) {
    const Line *line = &file->head.items[index];
    if (belongs(file, line))
      file->head.items[kept++] = *line;
    else
      file->head_size -= line->size + 1;
  }
  file->head.count = kept;
  log_file_drop(file, 0);
}

bool log_file_reverse(LogFile *file) {
  Reversal *reversal = reversal_open(file->reader);
  LineStep step = reversal ? LINE_READ : LINE_FAILED;
  for (Line line; step == LINE_READ;) {
    step = log_file_next(file, &line);
    if (step == LINE_READ && !reversal_add(reversal, &line))
      step = LINE_FAILED;
  }
  file->reversal = reversal;
  file->form.is_reversed = true;
  return step != LINE_FAILED;
}

LineStep log_file_peek(LogFile *file, size_t index, size_t limit, Line *line) {
  if (file->head_taken + index < file->head.count) {
    *line = file->head.items[file->head_taken + index];
    return LINE_READ;
  }
  if (file->head_size >= limit)
    return LINE_END;
  LineStep step = read_line(file, line);
  if (step != LINE_READ)
    return step;
  if (file->head.count == 0)
    arena_reset(&file->head_texts);
  const char *copy =
      arena_copy(&file->head_texts, line->text - line->prefix, line->prefix + line->size);
  line->text = copy ? copy + line->prefix : NULL;
  if (!copy || !array_push(&file->head, *line)) {
    error_no_memory(reader_error(file->reader));
    return LINE_FAILED;
  }
  file->head_size += line->size + 1;
  return LINE_READ;
}

void log_file_drop(LogFile *file, size_t count) {
  for (; count > 0; count--)
    file->head_size -= file->head.items[file->head_taken++].size + 1;
  if (file->head_taken == file->head.count) {
    file->head_taken = 0;
    file->head.count = 0;
  }
}

Found log_file_skip(LogFile *file, const Keywords *keywords, LineBlock *skipped) {
  if (file->head.count > 0 || file->reversal || reads_export(file))
    return (Found){0};
  return lines_skip(file->lines, keywords, skipped);
}

LineStep log_file_next(LogFile *file, Line *line) {
  if (file->head.count == 0)
    return read_line(file, line);
  *line = file->head.items[file->head_taken];
  log_file_drop(file, 1);
  return LINE_READ;
}
