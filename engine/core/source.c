#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/recording.h"

enum { MESSAGE_SIZE = 1024 };

Source *source_new(Recording *recording, const char *name) {
  Source *source = arena_alloc(&recording->arena, 1, sizeof *source);
  const char *path = intern_string(&recording->strings, name);
  if (!source || !path || !array_push(&recording->sources, source)) {
    error_no_memory(&recording->error);
    return NULL;
  }
  source->recording = recording;
  source->path = path;
  source->file = path;
  source->pid = NO_ID;
  source->clock = (SourceClock){.to_monotonic = NO_TIME, .to_unix = NO_TIME};
  source->start = source->end = NO_TIME;
  source->step = SOURCE_END;
  return source;
}

void source_free(Source *source) {
  if (source->format)
    source->format->close(source);
  reader_close(source->reader);
  for (size_t i = 0; i < source->siblings.count; i++)
    reader_close(source->siblings.items[i]);
  array_free(&source->siblings);
  map_free(&source->superseded_pids);
}

Schema *source_declare(Source *source, const Schema *description) {
  return dispatch_declare(source->recording, source, description);
}

Reader *source_open_sibling(Source *source, const char *path) {
  if (!array_reserve(&source->siblings, 1)) {
    source_no_memory(source);
    return NULL;
  }
  Reader *reader = recording_open_reader(source->recording, path, path);
  if (reader)
    source->siblings.items[source->siblings.count++] = reader;
  return reader;
}

PRINTF_LIKE(4, 0)
static void fail_at(Source *source, const char *measure, uint64_t place, const char *format,
                    va_list args) {
  char message[MESSAGE_SIZE];
  vsnprintf(message, sizeof message, format, args);
  error_set(&source->recording->error, GCM_BAD_INPUT, "%s: at %s %" PRIu64 ": %s", source->path,
            measure, place, message);
}

bool source_fail(Source *source, uint64_t offset, const char *format, ...) {
  va_list args;
  va_start(args, format);
  fail_at(source, "offset", offset, format, args);
  va_end(args);
  return false;
}

bool source_fail_at_line(Source *source, uint64_t line, const char *format, ...) {
  va_list args;
  va_start(args, format);
  fail_at(source, "line", line, format, args);
  va_end(args);
  return false;
}

bool source_no_memory(Source *source) {
  if (source->recording->threads.by_tid.count >= THREAD_LIMIT)
    return error_set(&source->recording->error, GCM_BAD_INPUT,
                     "%s: has more than the limit of %d threads; record a shorter time",
                     source->path, THREAD_LIMIT);
  return error_no_memory(&source->recording->error);
}

void source_warn(Source *source, const char *format, ...) {
  char message[MESSAGE_SIZE];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  recording_warn(source->recording, "%s: %s", source->path, message);
}

void source_cut(Source *source, uint64_t offset, const char *what) {
  if (source->recording->stopped)
    return;
  source->truncated = true;
  source_warn(source, "the file ends inside %s at offset %" PRIu64 ", so the figures stop there",
              what, offset);
}
